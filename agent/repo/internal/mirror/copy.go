package mirror

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Copy makes the copy at dest. Files keep their modes and times, so that builds
// stay up to date. Links are never followed.
func (p *Plan) Copy(ctx context.Context, dest string) error { return p.copy(ctx, dest, p.entries) }

// Freeze keeps the files in dir, so that all later copies are alike whatever
// becomes of the root. Dependencies and builds are too large to keep twice.
func (p *Plan) Freeze(ctx context.Context, dir string) error {
	err := p.copy(ctx, dir, slices.DeleteFunc(slices.Clone(p.entries), func(e entry) bool { return e.built != "" }))
	p.frozen = dir
	return err
}

func (p *Plan) copy(ctx context.Context, dest string, entries []entry) error {
	made := map[string]bool{}
	mkdir := func(dir string) error {
		if made[dir] {
			return nil
		}
		made[dir] = true
		return os.MkdirAll(dir, 0o777)
	}
	if err := mkdir(dest); err != nil {
		return err
	}
	for _, e := range entries {
		from, to := filepath.Join(p.root, e.name), filepath.Join(dest, e.name)
		if p.frozen != "" && e.built == "" {
			from = filepath.Join(p.frozen, e.name)
		}
		err := errorOf(ctx, mkdir(filepath.Dir(to)))
		switch {
		case err != nil:
		case e.info.IsDir():
			err = mkdir(to)
		case e.info.Mode().IsRegular():
			err = copyFile(from, to, e.info)
		default:
			err = p.copyLink(from, to)
		}
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			if !slices.Contains(p.Unreadable, e.name) {
				p.Unreadable = append(p.Unreadable, e.name)
			}
		} else if err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string, info fs.FileInfo) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (p *Plan) copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(relative(target, p.root, from), to)
}

// relative makes the target of a link in root relative, if it lies in root too,
// so that a copy of the link points into the copy.
func relative(target, root, link string) string {
	if within, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(within) {
		target, _ = filepath.Rel(filepath.Dir(link), target)
	}
	return target
}

// Remove deletes a copy in which nothing runs any more, read-only directories too.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(file string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(file, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
