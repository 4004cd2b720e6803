package sandbox

import (
	"context"
	"io"
)

// An Engine opens sandboxes from container images, and manages those images.
// The containerd and docker executors are Engines.
type Engine interface {
	Opener
	io.Closer
	// Pull downloads an image. It calls progress, unless that is nil, as it goes.
	Pull(ctx context.Context, image string, progress func(Progress)) error
	// Import loads the images in an archive, as written by "docker save".
	Import(ctx context.Context, archive io.Reader) error
	// Has reports whether an image is present.
	Has(ctx context.Context, image string) (bool, error)
	// Remove deletes an image. One that is not present is no error.
	Remove(ctx context.Context, image string) error
}

// Progress says how far the pull of an image has come. The totals can grow.
type Progress struct {
	Image               string
	Layers, TotalLayers int
	// Bytes and TotalBytes are 0 where the engine does not tell, as Docker does not.
	Bytes, TotalBytes int64
}
