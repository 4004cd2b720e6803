package mirror

import (
	"archive/tar"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// A direction says which side gets a change.
type direction bool

const toOriginal, toCopy direction = true, false

// sides returns the source of a change and its target.
func sides[T any](d direction, original, copied T) (from, to T) {
	if d == toOriginal {
		return copied, original
	}
	return original, copied
}

// apply makes changes, which are in order, and reports those that the original did
// not get. What fails is tried again by the next run.
func (s *Sync) apply(changes []change, d direction) {
	_, target := sides(d, s.original, s.copy)
	remove := target.RemoveAll
	if d == toOriginal {
		remove = target.Remove // a folder stays while it holds anything that is left out
	}
	// First what is in the way goes, the contents of a folder before the folder.
	errs := map[string]error{}
	for _, c := range slices.Backward(changes) {
		if from, to := sides(d, c.original, c.copy); to != nil && (from == nil || from.IsDir() != to.IsDir()) {
			err := direct(target, path.Dir(c.name))
			if err == nil && d == toOriginal {
				err = s.backUp(c.name)
			}
			if err == nil {
				err = remove(c.name)
			}
			if from != nil || !to.IsDir() {
				errs[c.name] = err
			}
		}
	}
	for _, c := range changes {
		from, _ := sides(d, c.original, c.copy)
		err := errs[c.name]
		if err == nil && from != nil {
			err = s.put(c, d)
		}
		if err != nil {
			if d == toOriginal {
				s.refuse(c.name, err.Error())
			}
			continue
		}
		if d == toOriginal && c.original == nil {
			s.made[c.name] = true
		}
		to, _ := target.Lstat(c.name)
		var now pair
		now.original, now.copy = sides(d, from, to)
		s.seen[c.name] = now
		if now == (pair{}) {
			delete(s.seen, c.name)
		}
		delete(s.private, c.name)
	}
}

// direct fails if a link or a file lies on the way to dir. A link can lead into .git.
func direct(root *os.Root, dir string) error {
	for ; dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is not a directory", dir)
		}
	}
	return nil
}

// put creates or replaces one entry, whole or not at all.
func (s *Sync) put(c change, d direction) error {
	_, target := sides(d, s.original, s.copy)
	from, to := sides(d, c.original, c.copy)
	dir := path.Dir(c.name)
	if from.IsDir() {
		dir = c.name
	}
	if err := direct(target, dir); err != nil {
		return err
	}
	if err := target.MkdirAll(dir, 0o777); err != nil || from.IsDir() {
		return err
	}
	growth := from.Size()
	if to != nil {
		growth -= to.Size()
	}
	if d == toOriginal && growth > s.room { // a file full of holes takes no room in the copy
		return fmt.Errorf("over %d GiB would have been added", maxBytes>>30)
	}
	temp := path.Join(dir, ".tmp-"+rand.Text())
	defer target.Remove(temp) //nolint:errcheck // it has usually been renamed
	if err := s.copyTo(temp, c, d); err != nil {
		return err
	}
	if now, _ := target.Lstat(c.name); d == toOriginal && now != nil && !same(now, to) {
		return errors.New("it was changed there too") // since the scan
	}
	// The new file gets the owner of the old one, as far as this user may. Package
	// tar is the standard library's one portable way to learn it.
	if old, err := tar.FileInfoHeader(to, ""); err == nil {
		_ = target.Lchown(temp, old.Uid, old.Gid)
	}
	err := target.Rename(temp, c.name)
	if err == nil && d == toOriginal {
		s.room -= growth
	}
	return err
}

// copyTo writes the changed file or link to a new name on the other side.
func (s *Sync) copyTo(name string, c change, d direction) error {
	source, target := sides(d, s.original, s.copy)
	from, _ := sides(d, c.original, c.copy)
	if !from.Mode().IsRegular() {
		link, err := source.Readlink(c.name)
		if err != nil {
			return err
		}
		root, _ := sides(d, s.plan.root, s.guest)
		return target.Symlink(relative(link, root, c.name), name)
	}
	if c.text != nil {
		return create(target.OpenFile, name, c.text, from)
	}
	file, err := openRegular(source, c.name)
	if err != nil {
		return err
	}
	defer file.Close()
	// Code may still be writing, and only this much was charged to room.
	return create(target.OpenFile, name, io.LimitReader(file, from.Size()), from)
}

// openRegular does not wait for a pipe that has taken a file's place.
func openRegular(root *os.Root, name string) (*os.File, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(errors.New("it is no longer a file"), file.Close())
	}
	return file, nil
}

// backUp saves a file that the original is about to lose, unless git has it or the
// copy made it. Code may only have moved it, to a path that the original does not get.
func (s *Sync) backUp(name string) error {
	info := s.seen[name].original
	if s.made[name] || info == nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := s.original.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if s.plan.Tree.Holds(name, file, info.Size()) {
		return nil
	}
	if s.report.BackupDir == "" {
		dir, err := cachedir.Dated("removed")
		if err == nil {
			err = os.MkdirAll(dir, 0o700)
		}
		if err != nil {
			return err
		}
		s.report.BackupDir = dir
	}
	return textfile.Replace(filepath.Join(s.report.BackupDir, name), func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(file, 0, info.Size()))
		return err
	})
}
