package main

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/sandbox"
)

// An album keeps the images that code shows, since a terminal cannot.
type album struct {
	dir   string // made for the first image, and left for the user
	count int
}

// save writes image to a file, and says where.
func (a *album) save(image sandbox.Image) (err error) {
	if a.dir == "" {
		a.dir, err = os.MkdirTemp("", "sandbox-images-")
		if err != nil {
			return err
		}
	}
	a.count++
	name := filepath.Join(a.dir, fmt.Sprint(a.count, ".", path.Base(http.DetectContentType(image.Data))))
	if err := os.WriteFile(name, image.Data, 0o600); err != nil {
		return err
	}
	cli.Logf("Image: %s", name)
	return nil
}
