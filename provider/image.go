package provider

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// An Image is a picture that a model is shown. A request may hold 20, each of at most
// 1 MiB and 2,000 pixels a side. [NewImage] and [ReadImage] scale a larger one down.
type Image struct {
	// Name tells people and models which image is meant. It may be empty.
	Name string `json:"name,omitempty"`
	// Data is the content of a PNG, JPEG, GIF or WebP file.
	Data []byte `json:"data"`
}

// NewImage turns the content of a PNG, JPEG, GIF or WebP file into an image that every
// provider takes. It is scaled down, turned upright and put on a plain background as
// needed, and loses its Exif data. Of an animated GIF the first frame is kept.
//
// Anything else is refused with the cause, as is a file that is damaged or has more
// than 64 MiB or 65 megapixels.
func NewImage(name string, data []byte) (Image, error) {
	name = clip.Line(name, 120) // it may be a server's, and goes into prompts
	fitted, err := picture.Fit(data)
	if err != nil {
		return Image{}, fmt.Errorf("%s: %w", cmp.Or(name, "image"), err)
	}
	return Image{Name: name, Data: fitted}, nil
}

// ReadImage is [NewImage] for the file at path. The image has the file's name without
// its folder.
func ReadImage(path string) (Image, error) {
	data, err := textfile.ReadBytes(path, path, picture.MaxFile)
	if err != nil {
		return Image{}, err
	}
	return NewImage(filepath.Base(path), data)
}

// Type returns the image's media type, such as "image/png".
func (m Image) Type() string { return http.DetectContentType(m.Data) }

// URL returns the image as a data URL.
func (m Image) URL() string {
	return "data:" + m.Type() + ";base64," + base64.StdEncoding.EncodeToString(m.Data)
}
