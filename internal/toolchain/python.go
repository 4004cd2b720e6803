package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

// python makes imports of the project resolve to the copy. An editable install
// names the original, and left alone would have the tests check unfixed code.
func (s *setup) python(ctx context.Context) error {
	if !s.Has("*.py") {
		return nil
	}
	if s.Python != "" { // programs are asked in the project's directory, where a relative path means another
		program, _ := exec.LookPath(s.Python)
		s.Python, _ = filepath.Abs(program)
	}
	var sites []string // of the interpreter that commands will use
	switch venv := s.findVenv(); {
	case s.Container && (venv == "" || s.OwnImage || runtime.GOOS == "windows"): // the image's packages serve
	case s.Container:
		return s.borrowPackages(venv)
	case venv != "":
		if err := s.useVenv(venv); err != nil || len(s.installedFrom(sitesOf(venv))) > 0 {
			return err // the overlay has the editable install, pointed at the copy
		}
	default:
		sites = s.useInterpreter(ctx)
	}
	s.setImportPath(s.installedFrom(sites))
	return nil
}

// findVenv returns the project's virtualenv: that of the interpreter that the
// user named, else one in the project, else the active one, else Poetry's or Hatch's.
func (s *setup) findVenv() string {
	var candidates []string
	if s.Python != "" && !s.Container {
		candidates = []string{filepath.Dir(filepath.Dir(s.Python))}
	} else {
		for _, dir := range []string{path.Clean(s.Subdir), "."} {
			candidates = append(candidates, filepath.Join(s.Root, dir, ".venv"), filepath.Join(s.Root, dir, "venv"))
			for _, name := range s.Venvs {
				if path.Dir(name) == dir {
					candidates = append(candidates, filepath.Join(s.Root, name))
				}
			}
		}
		candidates = append(slices.DeleteFunc(candidates, s.foreign), os.Getenv("VIRTUAL_ENV"))
		candidates = slices.Concat(candidates, managedVenvs(filepath.Join(s.Root, s.Subdir)), managedVenvs(s.Root))
	}
	for _, dir := range candidates {
		if dir != "" && (hostfs.Exists(dir, "pyvenv.cfg") || hostfs.Within(s.Root, dir) && hostfs.Exists(dir, "conda-meta")) {
			return dir
		}
	}
	return ""
}

// foreign reports a virtualenv that came with the repository. Its links and its
// pyvenv.cfg would choose which of the host's files the sandbox may read.
func (s *setup) foreign(venv string) bool {
	rel, _ := filepath.Rel(s.Root, venv)
	rel = filepath.ToSlash(rel)
	// A tracked .gitignore or .gitkeep in it chooses nothing, and so does not count.
	tracked := slices.ContainsFunc(s.Tracked, func(name string) bool {
		return name == rel || strings.HasPrefix(name, rel+"/") && !strings.HasPrefix(name, rel+"/.git")
	})
	note := "not using the virtualenv " + rel + ", since git tracks it"
	if tracked && slices.Contains(s.Venvs, rel) && !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
	return tracked
}

// useInterpreter shares a Python that has no virtualenv, and returns its site directories.
func (s *setup) useInterpreter(ctx context.Context) []string {
	const query = "import site, sys; print(sys.executable, *site.getsitepackages(), sep='\\n')"
	for _, program := range []string{cmp.Or(s.Python, "python3"), "python"} {
		if found := s.ask(ctx, nil, program, "-I", "-c", query); len(found) > 0 {
			s.use(found[0])
			s.read(filepath.Join(filepath.Dir(found[0]), "..", "pyvenv.cfg"))
			s.Notes = append(s.Notes, "using "+found[0])
			return found[1:]
		}
	}
	return nil
}

// setImportPath puts the copy ahead of any installed version of the project.
func (s *setup) setImportPath(installed []string, after ...string) {
	dir := filepath.Join(s.Root, s.Subdir)
	// The copy may be of an old commit, with another layout than the original has now.
	if src := filepath.Join(cmp.Or(s.Copy, s.Root), s.Subdir, "src"); hostfs.Exists(src) && !hostfs.Exists(src, "__init__.py") {
		installed = append(installed, filepath.Join(dir, "src"))
	}
	var entries []string
	for _, entry := range append(installed, dir) {
		if entry := s.guest(entry); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	s.Env = append(s.Env, "PYTHONPATH="+strings.Join(append(entries, after...), ":"))
}

// guest returns the sandbox's path for a host path in the original.
func (s *setup) guest(original string) string {
	rel, _ := filepath.Rel(s.Root, original)
	return path.Join(s.Guest, filepath.ToSlash(rel))
}

// sitesOf returns the directories of a virtualenv's packages.
func sitesOf(venv string) []string {
	entries, _ := os.ReadDir(filepath.Join(venv, "lib"))
	var sites []string
	for _, entry := range entries {
		if site := filepath.Join(venv, "lib", entry.Name(), "site-packages"); entry.IsDir() && hostfs.Exists(site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// quotedPath matches a path in the Python source of an import hook.
var quotedPath = regexp.MustCompile(`['"](/[^'"]+)['"]`)

// installedFrom returns the directories of the project that editable installs
// put on the import path.
func (s *setup) installedFrom(sites []string) (dirs []string) {
	for _, dir := range editables(sites) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && hostfs.Within(s.Root, resolved) {
			dirs = append(dirs, resolved)
		}
	}
	return dirs
}

// editables returns the directories that .pth files and import hooks name.
func editables(sites []string) (dirs []string) {
	for _, site := range sites {
		entries, _ := os.ReadDir(site)
		for _, entry := range entries {
			name := entry.Name()
			isHook := strings.Contains(name, "editable") && strings.HasSuffix(name, ".py")
			if !isHook && !strings.HasSuffix(name, ".pth") {
				continue
			}
			data, _ := os.ReadFile(filepath.Join(site, name))
			for line := range strings.Lines(string(data)) {
				if !isHook && filepath.IsAbs(line) {
					dirs = append(dirs, strings.TrimSpace(line))
				}
				for _, match := range quotedPath.FindAllStringSubmatch(line, -1) {
					dirs = append(dirs, filepath.Dir(match[1])) // a hook names the package itself
				}
			}
		}
	}
	return slices.Compact(dirs)
}

// useVenv builds an overlay of a virtualenv: a directory whose packages are links to
// the real, read-only ones, and whose scripts and editable installs name the
// copy. One that lay in the project lies at the same place in the copy.
func (s *setup) useVenv(venv string) error {
	overlay := toolHome(s.Copy, "venv")
	if rel, _ := filepath.Rel(s.Root, venv); hostfs.Within(s.Root, venv) {
		overlay = filepath.Join(s.Copy, rel)
	}
	resolved, err := filepath.EvalSymlinks(venv)
	if err != nil {
		return err
	}
	moves := moves{{venv, overlay}, {resolved, overlay}, {s.Root, s.Copy}}
	for _, dir := range editables(sitesOf(venv)) {
		target, err := filepath.EvalSymlinks(dir)
		switch {
		case err != nil || hostfs.Within(resolved, target):
		case hostfs.Within(s.Root, target): // perhaps by way of a link
			moves = append(moves, move{dir, s.guest(target)})
		default:
			s.Notes = append(s.Notes, fmt.Sprintf("the virtualenv imports from %s, which the sandbox can read only if you allow it", dir))
		}
	}
	if err := os.RemoveAll(overlay); err != nil {
		return err
	}
	if err := moves.overlay(resolved, overlay, "."); err != nil {
		return fmt.Errorf("preparing the virtualenv %s: %w", venv, err)
	}
	s.read(resolved)
	if !hostfs.Within(s.Copy, overlay) {
		s.read(overlay)
	}
	s.allowBase(resolved)
	s.Path = append(s.Path, filepath.Join(overlay, "bin"))
	s.Env = append(s.Env, "VIRTUAL_ENV="+overlay, "UV_PROJECT_ENVIRONMENT="+overlay, "UV_NO_SYNC=1", "HATCH_ENV_TYPE_VIRTUAL_PATH="+overlay)
	s.Notes = append(s.Notes, "using the virtualenv "+venv)
	return nil
}

// allowBase lets the sandbox run the interpreter from which a virtualenv was made.
func (s *setup) allowBase(venv string) {
	config, _ := os.ReadFile(filepath.Join(venv, "pyvenv.cfg"))
	if match := regexp.MustCompile(`(?m)^home *= *(.+?)\s*$`).FindSubmatch(config); match != nil {
		s.install(filepath.Dir(string(match[1])))
	}
	for _, program := range links(filepath.Join(venv, "bin", "python")) {
		if !hostfs.Within(venv, program) {
			s.allow(program)
		}
	}
}

// moves lists paths and their replacements. The first that fits is taken.
type moves []move

type move struct{ from, to string }

// opened matches the directories of a virtualenv that its overlay has of its own.
var opened = regexp.MustCompile(`^(bin|lib(/[^/]*py[^/]*(/site-packages)?)?)$`)

// overlay fills dir in the overlay at dest. It copies small text files, with
// their paths moved, and links all else.
func (m moves) overlay(venv, dest, dir string) error {
	entries, err := os.ReadDir(filepath.Join(venv, dir))
	if err == nil {
		err = os.MkdirAll(filepath.Join(dest, dir), 0o777)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		from, to := filepath.Join(venv, name), filepath.Join(dest, name)
		text, mode, isText := smallText(from)
		target, linkErr := os.Readlink(from)
		switch {
		case err != nil:
			return err
		case entry.Name() == "__pycache__":
		case entry.IsDir() && opened.MatchString(name):
			err = m.overlay(venv, dest, name)
		case isText:
			err = os.WriteFile(to, m.apply(text), mode)
		case linkErr == nil && !strings.Contains(target, "/"): // a link to a sibling, such as lib64, stays in the overlay
			err = os.Symlink(target, to)
		default:
			err = os.Symlink(from, to)
		}
	}
	return err
}

// smallText returns the content and the mode of a file that could be a script,
// a .pth file or an import hook. It follows no link.
func smallText(file string) (text []byte, mode fs.FileMode, ok bool) {
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 256<<10 {
		return nil, 0, false
	}
	text, err = os.ReadFile(file)
	return text, info.Mode().Perm(), err == nil && !slices.Contains(text, 0)
}

// apply replaces whole paths and their leading directories, but not /a/b in /a/bc.
func (m moves) apply(data []byte) []byte {
	var moved []byte
	for i := 0; i < len(data); {
		at := slices.IndexFunc(m, func(m move) bool {
			rest, ok := bytes.CutPrefix(data[i:], []byte(m.from))
			return ok && (len(rest) == 0 || strings.IndexByte("/'\":\r\n ", rest[0]) >= 0)
		})
		if at < 0 || i > 0 && strings.IndexByte("'\"!=:/\n ", data[i-1]) < 0 {
			moved, i = append(moved, data[i]), i+1
		} else {
			moved, i = append(moved, m[at].to...), i+len(m[at].from)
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
	if hostfs.Within(s.Root, venv) {
		bin = filepath.Join(venv, "bin")
	}
	s.Path = append(s.Path, s.guest(bin))
	rel, _ := filepath.Rel(s.Root, bin)
	scripts := map[string]string{"python": "#!/bin/sh\nexec python3 \"$@\"\n", "activate": ""}
	entries, _ := os.ReadDir(filepath.Join(venv, "bin"))
	for _, entry := range entries {
		data, _, _ := smallText(filepath.Join(venv, "bin", entry.Name()))
		// pip starts Python through sh and exec where its path is too long for the first line.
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
