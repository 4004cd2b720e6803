package sandbox

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// treeTime bounds the copy of a tree, which may take longer than a step.
const treeTime = 10 * time.Minute

// CopyIn copies the tree src, such as an [os.DirFS], into the guest directory
// dir, which it makes if need be. Permissions, modification times and empty
// directories are kept, and symbolic links are copied as links. Sockets, pipes
// and devices are left out.
func CopyIn(ctx context.Context, c Commander, dir string, src fs.FS) error {
	r, w := io.Pipe()
	var packing sync.WaitGroup
	packing.Go(func() { w.CloseWithError(pack(w, src)) })
	defer packing.Wait()
	defer r.Close() // which ends the packing if tar stops early
	// With -p the umask does not apply, and with -o the files are the sandbox's user's.
	const script = `mkdir -p "$1" && cd "$1" && exec tar -x -p -o -f -`
	return runScript(ctx, c, "copy into", dir, script, Command{Stdin: r, Timeout: treeTime})
}

// pack writes src as an archive. [tar.Writer.AddFS] would fail on a socket or a
// pipe, and would keep modes under which the sandbox's user cannot read the copy.
func pack(w io.Writer, src fs.FS) error {
	archive := tar.NewWriter(w)
	err := fs.WalkDir(src, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}
		return packEntry(archive, src, name, entry)
	})
	if err != nil {
		return err // without the end mark, which would make a part look whole
	}
	return archive.Close()
}

func packEntry(archive *tar.Writer, src fs.FS, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	mode := cmp.Or(info.Mode().Perm(), 0o644) // some file systems know no permissions
	h := &tar.Header{Name: name, Mode: int64(mode), ModTime: info.ModTime().Truncate(time.Second), Format: tar.FormatGNU}
	switch {
	case entry.IsDir():
		h.Typeflag, h.Mode = tar.TypeDir, h.Mode|0o700
		return archive.WriteHeader(h)
	case entry.Type() == fs.ModeSymlink:
		h.Typeflag = tar.TypeSymlink
		h.Linkname, err = fs.ReadLink(src, name)
		if err != nil {
			return err
		}
		return archive.WriteHeader(h)
	}
	file, err := src.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	h.Typeflag, h.Size = tar.TypeReg, info.Size()
	if err := archive.WriteHeader(h); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// CopyOut copies the tree at the guest directory dir into the host directory
// dst, which it makes if need be, replacing files of the same names. Nothing is
// written outside dst. Symbolic links are copied as links and may point
// anywhere, so read the copy through an [os.Root]. Sockets, pipes, devices and
// set-id bits are left out.
//
// The error matches [ErrTooLarge] if the files hold more than limit bytes, or
// number more than 1,000 plus one for every 512 bytes of limit. What was copied
// before an error stays.
func CopyOut(ctx context.Context, c Commander, dir, dst string, limit int64) error {
	if err := os.MkdirAll(dst, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dst)
	if err != nil {
		return err
	}
	defer root.Close()
	r, w := io.Pipe()
	unpacked := make(chan error, 1)
	go func() {
		err := unpack(root, r, limit)
		r.CloseWithError(err)
		unpacked <- err
	}()
	const script = `[ -e "$1" ] || exit 66; cd "$1" && exec tar -c -f - .`
	err = runScript(ctx, c, "copy from", dir, script, Command{Stdout: w, Timeout: treeTime})
	w.Close()
	if unpackErr := <-unpacked; err == nil && unpackErr != nil {
		return &fs.PathError{Op: "copy from", Path: dir, Err: unpackErr}
	}
	return err
}

// unpack trusts nothing in the archive, since code can replace the sandbox's tar.
// The root keeps links from leading outside. Entries are counted as well as bytes,
// since empty files would otherwise be free.
func unpack(root *os.Root, r io.Reader, limit int64) error {
	archive := tar.NewReader(r)
	for bytes, entries := limit, 1000+limit/512; ; entries-- {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) { // padding follows, and tar would fail if nobody took it
			_, err = io.Copy(io.Discard, io.LimitReader(r, 1<<20))
			return err
		}
		if err != nil {
			return err
		}
		if h.Size < 0 || h.Size > bytes || entries <= 0 {
			return tooLarge(limit)
		}
		bytes -= h.Size
		name := filepath.Clean(filepath.FromSlash(h.Name))
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the name %q leads outside the tree", h.Name)
		}
		if err := unpackEntry(root, name, h, archive); err != nil {
			return err
		}
	}
}

func unpackEntry(root *os.Root, name string, h *tar.Header, contents io.Reader) error {
	mode := fs.FileMode(h.Mode) & 0o777 // without the set-id bits
	switch h.Typeflag {
	case tar.TypeDir:
		if info, err := root.Lstat(name); err == nil && info.IsDir() {
			return nil
		}
	case tar.TypeReg, tar.TypeSymlink, tar.TypeLink:
	default:
		return nil
	}
	// Replace what is there, rather than write through a link.
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch h.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(name, mode|0o700)
	case tar.TypeSymlink:
		return root.Symlink(h.Linkname, name)
	case tar.TypeLink:
		return root.Link(filepath.FromSlash(h.Linkname), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return root.Chtimes(name, time.Time{}, h.ModTime)
}
