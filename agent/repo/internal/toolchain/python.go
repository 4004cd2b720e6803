package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// python makes imports of the project resolve to the copy. An editable install
// names the original, and left alone would have the tests check unfixed code.
func (s *setup) python(ctx context.Context) error {
	if !s.Has("*.py") {
		return nil
	}
	var sites []string // of the interpreter that commands will use
	var err error
	switch venv := s.findVenv(); {
	case s.Container && (venv == "" || s.OwnImage || runtime.GOOS == "windows"):
	case s.Container:
		return s.borrowPackages(venv)
	case venv != "":
		if err = s.useVenv(venv); err != nil || len(s.installedFrom(sitesOf(venv))) > 0 {
			return err // the overlay has the editable install, pointed at the copy
		}
	default:
		sites = s.useInterpreter(ctx)
	}
	s.setImportPath(s.installedFrom(sites))
	return nil
}

// findVenv returns the project's virtualenv: that of the interpreter that the
// user named, else one in the project, else the active one.
func (s *setup) findVenv() string {
	var candidates []string
	if s.Python != "" && !s.Container {
		program, _ := exec.LookPath(s.Python)
		program, _ = filepath.Abs(program)
		candidates = []string{filepath.Dir(filepath.Dir(program))}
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
	}
	for _, dir := range candidates {
		if dir != "" && (exists(filepath.Join(dir, "pyvenv.cfg")) || within(s.Root, dir) && exists(filepath.Join(dir, "conda-meta"))) {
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
	programs := []string{"python3", "python"}
	if s.Python != "" {
		program, _ := exec.LookPath(s.Python)
		programs[0], _ = filepath.Abs(program)
	}
	for _, program := range programs {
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
	if src := filepath.Join(dir, "src"); exists(src) && !exists(filepath.Join(src, "__init__.py")) {
		installed = append(installed, src)
	}
	var entries []string
	for _, entry := range append(installed, dir) {
		if entry = s.guest(entry); !slices.Contains(entries, entry) {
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

func sitesOf(venv string) []string {
	entries, _ := os.ReadDir(filepath.Join(venv, "lib"))
	var sites []string
	for _, entry := range entries {
		if site := filepath.Join(venv, "lib", entry.Name(), "site-packages"); entry.IsDir() && exists(site) {
			sites = append(sites, site)
		}
	}
	return sites
}

var quotedPath = regexp.MustCompile(`['"](/[^'"]+)['"]`)

// installedFrom returns the directories of the project that editable installs
// put on the import path.
func (s *setup) installedFrom(sites []string) (dirs []string) {
	for _, dir := range editables(sites) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && within(s.Root, resolved) {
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
