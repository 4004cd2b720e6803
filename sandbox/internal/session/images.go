package session

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/sandbox"
)

// What one step can return. The supervisor's display.py has the same bounds.
const (
	maxImages     = 20
	maxImageBytes = 8 << 20
)

// shown is the part of a Report that holds the step's images.
type shown struct {
	Images  [maxImages][]byte // an array, so that decoding skips any more
	Surplus int               // those for which the worker had no room
}

// check returns the images that are what they claim to be, and notes on the others.
// It reads only their headers: to decode one can take seconds and hundreds of megabytes.
func (s shown) check() (images []sandbox.Image, notes []string) {
	var bytes, bad int
	surplus := max(s.Surplus, 0)
	for _, data := range s.Images {
		if data == nil {
			continue
		}
		switch width, _ := picture.Size(data); {
		case width == 0:
			bad++
		case bytes+len(data) > maxImageBytes:
			surplus++
		default:
			images, bytes = append(images, sandbox.Image{Data: data}), bytes+len(data)
		}
	}
	if bad > 0 {
		notes = append(notes, fmt.Sprintf("Of the step's images, %d could not be shown: only PNG, JPEG, GIF and WebP files can.", bad))
	}
	if surplus > 0 {
		notes = append(notes, fmt.Sprintf("Of the step's images, %d had no room: a step returns at most %d, of %s in all. "+
			"Show fewer or smaller ones, or join them in one figure.", surplus, maxImages, size(maxImageBytes)))
	}
	return images, notes
}
