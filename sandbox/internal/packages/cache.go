package packages

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

// ensure makes dir unless it exists. Of all who want it, in any process, one at a time
// calls build, which returns the finished folder inside the empty one that it is given.
// So dir is whole or absent, and a failure leaves nothing.
func ensure(ctx context.Context, dir string, build func(scratch string) (string, error)) error {
	if hostfs.Exists(dir) {
		return nil
	}
	unlock, err := lock(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if hostfs.Exists(dir) {
		return nil
	}
	scratch := dir + ".part"
	err = hostfs.RemoveAll(scratch) // what a killed program has left
	if err == nil {
		err = os.Mkdir(scratch, 0o700)
	}
	if err != nil {
		return err
	}
	built, err := build(scratch)
	if err == nil {
		err = os.Rename(built, dir)
	}
	return errors.Join(err, hostfs.RemoveAll(scratch))
}

// lock waits for the lock at path, which exists only while someone wants it.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	for {
		file := flock.New(path)
		if _, err := file.TryLockContext(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
		// The last holder may have removed the file between our opening and our locking it.
		held, err := file.Stat()
		if named, _ := os.Stat(path); err == nil && os.SameFile(held, named) {
			return func() {
				os.Remove(path) // Windows refuses, and the empty file then stays
				file.Close()
			}, nil
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
}
