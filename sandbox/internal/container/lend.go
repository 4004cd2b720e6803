package container

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed lend.py
var lendScript string

const (
	// noPython is what find-python.sh says of an image without one.
	noPython = "found no Python 3.8 or later in the image"
	// lentPython starts the path at which a container sees the interpreter of another image.
	// The rest tells them apart, since installed packages are kept by their interpreter's path.
	lentPython = "/var/lib/sandbox-python-"
	maxPython  = 1 << 30
)

// lendPython returns a mount with the interpreter of image, which runs in any other.
func (o *Opener) lendPython(ctx context.Context, image string) (Mount, error) {
	if err := o.ensureImage(ctx, image); err != nil {
		return Mount{}, err
	}
	digest, err := o.Digest(ctx, image)
	if err != nil {
		return Mount{}, err
	}
	cache, err := cachedir.Path("pythons")
	if err != nil {
		return Mount{}, err
	}
	if err := os.MkdirAll(cache, 0o777); err != nil {
		return Mount{}, err
	}
	dir := filepath.Join(cache, fmt.Sprintf("%.12x", sha256.Sum256([]byte(digest+lendScript))))
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return Mount{}, err
	}
	defer lock.Close()
	if !hostfs.Exists(dir) {
		err = o.copyPython(ctx, image, dir)
	}
	return Mount{Host: dir, Guest: lentPython + filepath.Base(dir), ReadOnly: true}, err
}

// copyPython makes dir whole or not at all.
func (o *Opener) copyPython(ctx context.Context, image, dir string) error {
	box, err := o.Open(ctx, sandbox.Config{Image: image, Limits: sandbox.Limits{Time: 5 * time.Minute}})
	if err != nil {
		return err
	}
	defer box.Close()
	result, err := box.Run(ctx, sandbox.Command{Args: []string{box.Info().Python, "-I", "-c", lendScript, "python"}})
	if err != nil {
		return err
	}
	if result.Status != sandbox.OK {
		return errors.New(clip.Middle(result.Stderr+result.Error, 1000))
	}
	part := dir + ".part"
	if err := hostfs.RemoveAll(part); err != nil { // what a killed program has left
		return err
	}
	if err := sandbox.CopyOut(ctx, box, "python", part, maxPython); err != nil {
		return errors.Join(err, hostfs.RemoveAll(part))
	}
	return os.Rename(part, dir)
}
