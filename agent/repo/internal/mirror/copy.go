package mirror

// This file carries out a [Plan].

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/set"
)

// Freeze saves the files in a new file, so that all later copies are alike whatever
// becomes of the root. It is one file, since making each anew is most of what a copy
// costs. Dependencies and builds are too large to hold twice.
func (p *Plan) Freeze(ctx context.Context, file string) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	defer out.Close()
	var offset int64
	failures := make([]error, len(p.entries))
	for i := range p.entries {
		e := &p.entries[i]
		if e.built != "" || e.info.IsDir() {
			continue
		}
		failures[i] = p.read(*e, nil, func(content io.Reader) (err error) {
			e.length, err = io.Copy(out, content)
			return err
		})
		if err := cmp.Or(ctx.Err(), fatal(failures[i])); err != nil {
			return err
		}
		e.offset, offset = offset, offset+e.length
	}
	p.frozen = file
	p.noteUnreadable(failures)
	unreadable := set.Of(p.Unreadable)
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool { return unreadable[e.name] && !e.info.IsDir() })
	return out.Close()
}

// Copy makes the copy at dest. Files keep their modes and times, so that builds
// stay up to date. Links are never followed.
//
// It is not [os.CopyFS], which loses times and fails at the first file that it cannot read.
func (p *Plan) Copy(ctx context.Context, dest string) error {
	var frozen io.ReaderAt
	if p.frozen != "" {
		file, err := os.Open(p.frozen)
		if err != nil {
			return err
		}
		defer file.Close()
		frozen = file
	}
	if err := p.makeDirs(dest); err != nil {
		return err
	}
	failures := make([]error, len(p.entries))
	group, ctx := errgroup.WithContext(ctx)
	// Each takes a run of neighbours, since the kernel lets one at a time add to a directory.
	run := len(p.entries)/min(runtime.GOMAXPROCS(0), 8) + 1
	for first := 0; first < len(p.entries); first += run {
		group.Go(func() error {
			for i := first; i < min(first+run, len(p.entries)); i++ {
				failures[i] = p.copyEntry(p.entries[i], frozen, dest)
				if err := cmp.Or(ctx.Err(), fatal(failures[i])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	p.noteUnreadable(failures)
	return err
}

func (p *Plan) makeDirs(dest string) error {
	err := os.MkdirAll(dest, 0o777)
	for _, e := range p.entries {
		switch to := filepath.Join(dest, e.name); {
		case err != nil:
			return err
		case e.info.IsDir():
			err = os.MkdirAll(to, 0o777)
		case p.include.match(e.name): // only then can its directory be left out
			err = os.MkdirAll(filepath.Dir(to), 0o777)
		}
	}
	return err
}

func (p *Plan) copyEntry(e entry, frozen io.ReaderAt, dest string) error {
	if e.info.IsDir() {
		return nil
	}
	to := filepath.Join(dest, e.name)
	return p.read(e, frozen, func(content io.Reader) error {
		if e.info.Mode().IsRegular() {
			return cmp.Or(create(os.OpenFile, to, content, e.info), os.Chtimes(to, e.info.ModTime(), e.info.ModTime()))
		}
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return os.Symlink(relative(string(target), p.root, e.name), to)
	})
}

// read passes a file's content, or a link's target, to use.
func (p *Plan) read(e entry, frozen io.ReaderAt, use func(io.Reader) error) error {
	from := filepath.Join(p.root, e.name)
	if frozen != nil && e.built == "" {
		return use(io.NewSectionReader(frozen, e.offset, e.length))
	}
	if !e.info.Mode().IsRegular() {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return use(strings.NewReader(target))
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	return use(in)
}

// fatal returns err, unless it only costs the copy one file.
func fatal(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// noteUnreadable takes the outcome of each entry.
func (p *Plan) noteUnreadable(failures []error) {
	for i, err := range failures {
		if err != nil && !slices.Contains(p.Unreadable, p.entries[i].name) {
			p.Unreadable = append(p.Unreadable, p.entries[i].name)
		}
	}
}

// create writes a new file with the permissions of another. Its open is that of
// package os, or of a [os.Root].
func create(open func(string, int, fs.FileMode) (*os.File, error), name string, content io.Reader, like fs.FileInfo) error {
	out, err := open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Chmod(like.Mode().Perm()), out.Close())
}

// relative makes the target of the link at name in root relative, if it lies in
// root too, so that a copy of the link points into the copy.
func relative(target, root, name string) string {
	if hostfs.Within(root, target) {
		target, _ = filepath.Rel(filepath.Dir(filepath.Join(root, name)), target)
	}
	return target
}
