package toolchain

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// useVenv builds an overlay of a virtualenv: a twin whose packages are links to
// the real, read-only ones, and whose scripts and editable installs name the
// copy. One that lay in the project lies at the same place in the copy.
func (s *setup) useVenv(venv string) error {
	twin := filepath.Join(s.Scratch, "venv")
	if rel, _ := filepath.Rel(s.Root, venv); within(s.Root, venv) {
		twin = filepath.Join(s.Copy, rel)
	}
	resolved, err := filepath.EvalSymlinks(venv)
	if err != nil {
		return err
	}
	o := overlay{moves: [][2]string{{venv, twin}, {resolved, twin}, {s.Root, s.Copy}}}
	for _, dir := range editables(sitesOf(venv)) {
		target, err := filepath.EvalSymlinks(dir)
		switch {
		case err != nil || within(resolved, target):
		case within(s.Root, target): // perhaps by way of a link
			o.moves = append(o.moves, [2]string{dir, s.guest(target)})
		default:
			s.Notes = append(s.Notes, fmt.Sprintf("the virtualenv imports from %s, which the sandbox can read only if you allow it", dir))
		}
	}
	if err := os.RemoveAll(twin); err != nil {
		return err
	}
	if err := o.build(resolved, twin, "."); err != nil {
		return fmt.Errorf("preparing the virtualenv %s: %w", venv, err)
	}
	s.read(resolved)
	if !within(s.Copy, twin) {
		s.read(twin)
	}
	s.allowBase(resolved)
	s.Path = append(s.Path, filepath.Join(twin, "bin"))
	s.Env = append(s.Env, "VIRTUAL_ENV="+twin, "UV_PROJECT_ENVIRONMENT="+twin, "UV_NO_SYNC=1")
	s.Notes = append(s.Notes, "using the virtualenv "+venv)
	return nil
}

// allowBase lets the sandbox run the interpreter from which a virtualenv was made.
func (s *setup) allowBase(venv string) {
	config, _ := os.ReadFile(filepath.Join(venv, "pyvenv.cfg"))
	if match := regexp.MustCompile(`(?m)^home *= *(.+?)\s*$`).FindSubmatch(config); match != nil {
		s.install(filepath.Dir(string(match[1])))
	}
	program := filepath.Join(venv, "bin", "python")
	for range 10 { // each link on the way must be visible
		target, err := os.Readlink(program)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(program), target)
		}
		if program = target; !within(venv, program) {
			s.allow(program)
		}
	}
}

type overlay struct {
	moves [][2]string // from a path to its replacement; the first that fits is taken
}

// opened matches the directories of a virtualenv that its twin has of its own.
var opened = regexp.MustCompile(`^(bin|lib(/[^/]*py[^/]*(/site-packages)?)?)$`)

func (o overlay) build(venv, twin, dir string) error {
	entries, err := os.ReadDir(filepath.Join(venv, dir))
	if err == nil {
		err = os.MkdirAll(filepath.Join(twin, dir), 0o777)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		from, to := filepath.Join(venv, name), filepath.Join(twin, name)
		switch {
		case err != nil:
			return err
		case entry.Name() == "__pycache__":
		case entry.IsDir() && opened.MatchString(name):
			err = o.build(venv, twin, name)
		case entry.Type() == fs.ModeSymlink:
			err = relink(from, to)
		default:
			err = o.place(from, to)
		}
	}
	return err
}

// relink keeps a link to a sibling, such as lib64, within the twin.
func relink(from, to string) error {
	if target, err := os.Readlink(from); err == nil && !strings.Contains(target, "/") {
		from = target
	}
	return os.Symlink(from, to)
}

// place copies a small text file with its paths moved, and links anything else.
func (o overlay) place(from, to string) error {
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 256<<10 {
		return os.Symlink(from, to)
	}
	data, err := os.ReadFile(from)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return os.Symlink(from, to)
	}
	return os.WriteFile(to, o.move(data), info.Mode().Perm())
}

// move replaces whole paths and their leading directories, but not /a/b in /a/bc.
func (o overlay) move(data []byte) []byte {
	var moved []byte
	for i := 0; i < len(data); {
		at := slices.IndexFunc(o.moves, func(m [2]string) bool {
			rest, ok := bytes.CutPrefix(data[i:], []byte(m[0]))
			return ok && (len(rest) == 0 || strings.IndexByte("/'\":\r\n ", rest[0]) >= 0)
		})
		if at < 0 || i > 0 && strings.IndexByte("'\"!=:/\n ", data[i-1]) < 0 {
			moved, i = append(moved, data[i]), i+1
		} else {
			moved, i = append(moved, o.moves[at][1]...), i+len(o.moves[at][0])
		}
	}
	return moved
}

// borrowPackages lends a virtualenv's packages and scripts to a container's
// own Python, which is enough for those written in Python alone.
func (s *setup) borrowPackages(venv string) error {
	sites := sitesOf(venv)
	s.read(sites...)
	s.setImportPath(s.installedFrom(sites), sites...)
	s.Notes = append(s.Notes, "using the packages of "+venv+" with the container's Python; compiled ones may need an image of your own")
	bin := filepath.Join(s.Root, ".venv", "bin")
	if within(s.Root, venv) {
		bin = filepath.Join(venv, "bin")
	}
	s.Path = append(s.Path, s.guest(bin))
	rel, _ := filepath.Rel(s.Root, bin)
	scripts := map[string]string{"python": "#!/bin/sh\nexec python3 \"$@\"\n", "activate": ""}
	entries, _ := os.ReadDir(filepath.Join(venv, "bin"))
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > 256<<10 {
			continue
		}
		data, _ := os.ReadFile(filepath.Join(venv, "bin", entry.Name()))
		if first, rest, _ := strings.Cut(string(data), "\n"); strings.HasPrefix(first, "#!") && (strings.Contains(first, "python") || strings.HasPrefix(rest, "'''exec'")) {
			scripts[entry.Name()] = "#!/usr/bin/env python3\n" + rest
		}
	}
	root, err := os.OpenRoot(s.Copy) // the repository may have a link of that name
	if err != nil {
		return err
	}
	defer root.Close()
	err = root.MkdirAll(rel, 0o777)
	for name, script := range scripts {
		if err == nil {
			err = root.WriteFile(filepath.Join(rel, name), []byte(script), 0o777)
		}
	}
	return err
}
