package containerd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/core/images"
	"github.com/containerd/containerd/v2/core/remotes"
	"github.com/containerd/containerd/v2/core/remotes/docker"
	"github.com/containerd/containerd/v2/pkg/archive/compression"
	"github.com/containerd/containerd/v2/pkg/namespaces"
	"github.com/containerd/errdefs"
	"github.com/containerd/log"
	"github.com/distribution/reference"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/sirupsen/logrus"

	"github.com/agentsmith/agentsmith/sandbox"
)

// scope puts ctx in the client's namespace, and keeps containerd's packages
// from logging to standard error.
func (c *Client) scope(ctx context.Context) context.Context {
	silent := logrus.NewEntry(&logrus.Logger{Out: io.Discard, Level: logrus.PanicLevel})
	return namespaces.WithNamespace(log.WithLogger(ctx, silent), c.options.Namespace)
}

// fullName completes a name as Docker does: python becomes docker.io/library/python:latest.
func fullName(image string) (string, error) {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return "", fmt.Errorf("containerd: the image name %q: %w", image, err)
	}
	return named.String(), nil
}

// Pull downloads and unpacks an image. It calls progress, unless that is nil,
// several times a second. At a registry's rate limit it pauses and goes on, for
// as long as ctx lasts. A registry on loopback is reached by plain HTTP.
func (c *Client) Pull(ctx context.Context, image string, progress func(sandbox.Progress)) error {
	name, err := fullName(image)
	if err != nil {
		return err
	}
	// One lease for all tries keeps the layers that came before a pause.
	leased, release, err := c.daemon.WithLease(c.scope(ctx))
	if err != nil {
		return fmt.Errorf("containerd: pull %s: %w", image, cmp.Or(ctx.Err(), err))
	}
	defer func() {
		ctx, cancel := c.uncancelled()
		defer cancel()
		_ = release(ctx) // it expires in a day otherwise
	}()
	return c.opener.RetryPull(ctx, image, progress, func() error { return c.pull(leased, image, name, progress) })
}

// pull is one try at the image whose full name is name.
func (c *Client) pull(ctx context.Context, image, name string, progress func(sandbox.Progress)) error {
	transport := docker.DefaultHTTPTransport(nil)
	defer transport.CloseIdleConnections()
	registry := &registryClient{transport: transport, credentials: c.options.Credentials}
	var layers sync.Map // of ocispec.Descriptor
	note := images.HandlerFunc(func(_ context.Context, d ocispec.Descriptor) ([]ocispec.Descriptor, error) {
		if images.IsLayerType(d.MediaType) {
			layers.Store(d.Digest, d)
		}
		return nil, nil
	})
	pulled := make(chan error, 1)
	go func() {
		img, err := c.daemon.Pull(ctx, name, client.WithImageHandler(note), client.WithResolver(registry.resolver(ctx)))
		if err == nil {
			err = img.Unpack(ctx, c.options.Snapshotter)
		}
		pulled <- err
	}()
	// The pull runs aside, so that progress is called on the caller's goroutine.
	for done := false; !done; {
		select {
		case err := <-pulled:
			if err != nil {
				return cmp.Or(ctx.Err(), registry.explain(err))
			}
			done = true
		case <-time.After(200 * time.Millisecond):
		}
		if progress != nil {
			progress(c.measure(ctx, image, &layers))
		}
	}
	return nil
}

// measure asks the content store about each layer, since a pull reports nothing itself.
func (c *Client) measure(ctx context.Context, image string, layers *sync.Map) sandbox.Progress {
	p, store := sandbox.Progress{Image: image}, c.daemon.ContentStore()
	for _, value := range layers.Range {
		layer := value.(ocispec.Descriptor)
		p.TotalLayers++
		p.TotalBytes += layer.Size
		if status, err := store.Status(ctx, remotes.MakeRefKey(ctx, layer)); err == nil {
			p.Bytes += status.Offset
		} else if _, err := store.Info(ctx, layer.Digest); err == nil {
			p.Layers++
			p.Bytes += layer.Size
		}
	}
	return p
}

// Import loads the images in an archive, as written by "docker save" or in the
// OCI layout, compressed or not.
func (c *Client) Import(ctx context.Context, archive io.Reader) error {
	plain, err := compression.DecompressStream(archive)
	if err == nil {
		defer plain.Close()
		_, err = c.daemon.Import(c.scope(ctx), plain)
	}
	if err != nil {
		return fmt.Errorf("containerd: import: %w", cmp.Or(ctx.Err(), err))
	}
	return nil
}

// Has reports whether an image is present.
func (c *Client) Has(ctx context.Context, image string) (bool, error) {
	name, err := fullName(image)
	if err != nil {
		return false, err
	}
	_, err = c.daemon.ImageService().Get(c.scope(ctx), name)
	if err != nil && !errdefs.IsNotFound(err) {
		return false, fmt.Errorf("containerd: %s: %w", image, cmp.Or(ctx.Err(), err))
	}
	return err == nil, nil
}

// Remove deletes an image and frees its space. One that is not present is no error.
func (c *Client) Remove(ctx context.Context, image string) error {
	name, err := fullName(image)
	if err != nil {
		return err
	}
	if err := c.daemon.ImageService().Delete(c.scope(ctx), name, images.SynchronousDelete()); err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("containerd: remove %s: %w", image, cmp.Or(ctx.Err(), err))
	}
	return nil
}

// unpacked returns an image that is ready to run. An imported one is not unpacked yet.
func (c *Client) unpacked(ctx context.Context, image string) (client.Image, error) {
	name, _ := fullName(image) // Has has accepted it
	img, err := c.daemon.GetImage(ctx, name)
	if err != nil {
		return nil, err
	}
	if ready, err := img.IsUnpacked(ctx, c.options.Snapshotter); err != nil || ready {
		return img, err
	}
	return img, img.Unpack(ctx, c.options.Snapshotter)
}
