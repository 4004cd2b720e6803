package mirror

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
)

type direction bool

const toOriginal, toCopy direction = true, false

// sides returns the source of a change and its target.
func sides[T any](d direction, original, copied T) (from, to T) {
	if d == toOriginal {
		return copied, original
	}
	return original, copied
}

// carry makes changes, which are in order, and reports those that the original did
// not get. What fails is tried again by the next run.
func (s *Sync) carry(changes []change, d direction) {
	_, target := sides(d, s.original, s.copy)
	remove := target.RemoveAll
	if d == toOriginal {
		remove = target.Remove // a folder stays while it holds anything that is left out
	}
	errs := map[string]error{}
	for _, c := range slices.Backward(changes) {
		if from, to := sides(d, c.original, c.copy); to != nil && (from == nil || from.IsDir() != to.IsDir()) {
			err := direct(target, path.Dir(c.name))
			if err == nil && d == toOriginal {
				err = s.keep(c.name)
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
		if now.original, now.copy = sides(d, from, to); now == (pair{}) {
			delete(s.seen, c.name)
		} else {
			s.seen[c.name] = now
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
	source, target := sides(d, s.original, s.copy)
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
		return fmt.Errorf("over %d GiB would have been added", MaxBytes>>30)
	}
	temp := path.Join(dir, ".tmp-"+rand.Text())
	defer target.Remove(temp) //nolint:errcheck // it has usually been renamed
	var err error
	if from.Mode().IsRegular() {
		err = putFile(source, target, c, from, temp)
	} else {
		root, _ := sides(d, s.plan.root, s.guest)
		err = putLink(source, target, root, c.name, temp)
	}
	if now, _ := target.Lstat(c.name); err == nil && d == toOriginal && now != nil && !same(now, to) {
		err = errors.New("it was changed there too") // since the scan
	}
	if err == nil && to != nil {
		keepOwner(target, temp, to)
	}
	if err == nil {
		err = target.Rename(temp, c.name)
	}
	if err == nil && d == toOriginal {
		s.room -= growth
	}
	return err
}

func putFile(source, target *os.Root, c change, from fs.FileInfo, temp string) error {
	text := c.text
	if text == nil {
		file, err := openRegular(source, c.name)
		if err != nil {
			return err
		}
		defer file.Close()
		text = io.LimitReader(file, from.Size())
	}
	out, err := target.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, text)
	return errors.Join(err, out.Chmod(from.Mode().Perm()), out.Close())
}

func putLink(source, target *os.Root, root, name, temp string) error {
	link, err := source.Readlink(name)
	if err != nil {
		return err
	}
	return target.Symlink(relative(link, root, filepath.Join(root, name)), temp)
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
