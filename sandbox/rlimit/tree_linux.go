package rlimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A treeCopy copies a sandbox's files on the host, where that takes no process and a file
// system can share their blocks. Code may be changing the tree meanwhile, so every name is
// looked up in its open directory, and no link is followed.
type treeCopy struct {
	ctx  context.Context
	left int64 // bytes, of the disk limit

	target *os.File
	skip   []string
	linked map[[2]uint64]string // the first copy of each file that has several names
}

// maxDepth bounds the directories that are open at once.
const maxDepth = 200

// copyRoot copies the tree from into the directory to, but for the paths in skip.
func (c *treeCopy) copyRoot(from share, to string, skip []string) error {
	source, err := os.OpenFile(from.path, unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer source.Close()
	if now, _ := source.Stat(); from.info != nil && !os.SameFile(now, from.info) {
		return fmt.Errorf("%s has been replaced since the sandbox was opened", from.name)
	}
	c.target, err = os.Open(to)
	if err != nil {
		return err
	}
	defer c.target.Close()
	c.skip, c.linked = skip, map[[2]uint64]string{}
	return c.copyEntries(source, c.target, ".", 0)
}

func (c *treeCopy) copyEntries(from, to *os.File, dir string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("the files lie more than %d directories deep", maxDepth)
	}
	for {
		names, err := from.Readdirnames(1000)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, name := range names {
			whole := path.Join(dir, name)
			err := cmp.Or(c.ctx.Err(), c.copyEntry(from, to, name, whole, depth))
			if errno, bare := err.(unix.Errno); bare { //nolint:errorlint // a wrapped one has its path
				err = &fs.PathError{Op: "copy", Path: clip.Line(whole, 300), Err: errno}
			}
			// What has gone meanwhile is not missed, and what exists already is a mount point.
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
}

// copyEntry leaves out sockets, pipes and devices.
func (c *treeCopy) copyEntry(from, to *os.File, name, whole string, depth int) error {
	var info unix.Stat_t
	if err := unix.Fstatat(int(from.Fd()), name, &info, unix.AT_SYMLINK_NOFOLLOW); err != nil || slices.Contains(c.skip, whole) {
		return err
	}
	err := c.count(256) // as the watchdog counts an empty file
	switch kind := info.Mode & unix.S_IFMT; {
	case err != nil:
	case kind == unix.S_IFDIR:
		err = c.copyDir(from, to, name, whole, depth)
	case kind == unix.S_IFREG:
		err = c.copyFile(from, to, name, whole)
	case kind == unix.S_IFLNK:
		err = copyLink(from, to, name)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	// Python, make and git go by these times to tell what has changed.
	return unix.UtimesNanoAt(int(to.Fd()), name, []unix.Timespec{info.Atim, info.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
}

func (c *treeCopy) count(bytes int64) error {
	c.left -= bytes
	if c.left < 0 {
		return fmt.Errorf("the files are %w on disk", sandbox.ErrTooLarge)
	}
	return nil
}

func (c *treeCopy) copyDir(from, to *os.File, name, whole string, depth int) error {
	source, info, err := openIn(from, name, unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer source.Close()
	_ = unix.Mkdirat(int(to.Fd()), name, 0o700) // it may lead to a mount point, and any other failure shows next
	target, _, err := openIn(to, name, unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer target.Close()
	return cmp.Or(c.copyEntries(source, target, whole, depth+1), target.Chmod(fs.FileMode(info.Mode).Perm()))
}

func (c *treeCopy) copyFile(from, to *os.File, name, whole string) error {
	source, info, err := openIn(from, name, unix.O_NONBLOCK) // it may have become a pipe
	if err != nil {
		return err
	}
	defer source.Close()
	if id := [2]uint64{info.Dev, info.Ino}; c.linked[id] != "" {
		return unix.Linkat(int(c.target.Fd()), c.linked[id], int(to.Fd()), name, 0)
	} else if info.Nlink > 1 {
		c.linked[id] = whole
	}
	if err := c.count(info.Size); err != nil {
		return err
	}
	target, _, err := openIn(to, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, io.LimitReader(source, info.Size))
	return errors.Join(err, target.Chmod(fs.FileMode(info.Mode).Perm()), target.Close())
}

func copyLink(from, to *os.File, name string) error {
	text := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(int(from.Fd()), name, text)
	if err != nil {
		return err
	}
	return unix.Symlinkat(string(text[:n]), int(to.Fd()), name)
}

func openIn(dir *os.File, name string, flags int) (_ *os.File, info unix.Stat_t, _ error) {
	fd, err := unix.Openat(int(dir.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, info, err
	}
	_ = unix.Fstat(fd, &info) // of an open file it does not fail
	return os.NewFile(uintptr(fd), name), info, nil
}
