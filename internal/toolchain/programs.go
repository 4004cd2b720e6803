package toolchain

// This file lets the sandbox run programs of the host.

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

var (
	// commandStart matches the start of a shell command, up to its program.
	commandStart = regexp.MustCompile(`(?:^|[;&|(\n])\s*(?:(?:if|then|else|do|!|\{)\s+)*`)
	// program matches a program's name or absolute path, after any variables.
	program = regexp.MustCompile(`^(?:\w+=\S*\s+)*((?:/[\w.+@-]+)+|[\w+-][\w.+-]*)`)
	// wrapper matches the words of a program that runs the next.
	wrapper = regexp.MustCompile(`^(?:\w+=\S*\s+)*(?:env|exec|time|nice|xvfb-run|timeout\s+\S+|(?:uv|poetry|pdm|hatch|pipenv)\s+run)\s+(?:-\S+\s+)*`)
)

// testPrograms makes the programs that the test command names available, after
// those of the languages.
func (s *setup) testPrograms() {
	if s.Container {
		return
	}
	for _, start := range commandStart.FindAllStringIndex(s.Test, 40) {
		for rest, more := s.Test[start[1]:], true; more; {
			if match := program.FindStringSubmatch(rest); match != nil {
				s.find(match[1])
			}
			words := wrapper.FindString(rest)
			rest, more = rest[len(words):], words != ""
		}
	}
}

// find puts a program of the host's PATH on the sandbox's, unless that has one of the name.
// It returns the program's file, if it is the host's.
func (s *setup) find(name string) (resolved string) {
	file, err := exec.LookPath(name)
	switch {
	case err != nil || hostfs.Within(s.Root, file):
		return ""
	case filepath.IsAbs(name):
		s.allow(file)
	default:
		first := slices.IndexFunc(s.Path, func(dir string) bool { return hostfs.Exists(dir, name) })
		if first >= 0 && s.Path[first] != filepath.Dir(file) {
			return ""
		}
		s.use(file) // although its directory is there: it may be a link that leads elsewhere
	}
	resolved, _ = filepath.EvalSymlinks(file)
	return resolved
}

// use puts a host program on the sandbox's PATH.
func (s *setup) use(program string) {
	s.allow(program)
	if dir := filepath.Dir(program); dir != "/usr/bin" && dir != "/bin" && !slices.Contains(s.Path, dir) {
		s.Path = append(s.Path, dir)
	}
}

// allow lets the sandbox run a host program, through any links and with any interpreter.
func (s *setup) allow(program string) {
	resolved, _ := filepath.EvalSymlinks(program)
	if _, err := exec.LookPath(resolved); err != nil {
		return // a link in a virtualenv can name any file, such as a key
	}
	if slices.Contains(s.allowed, program) {
		return
	}
	s.allowed = append(s.allowed, program)
	for _, file := range append(links(program), resolved) {
		dir := filepath.Dir(file)
		if filepath.Base(dir) != "bin" {
			s.read(file)
			continue
		}
		prefix := filepath.Dir(dir)
		s.install(prefix)
		// Pipx and uv give each program a virtualenv. Its top level has their records of
		// the installation, with the index's URL and any password in that.
		if hostfs.Exists(prefix, "pyvenv.cfg") && !hostfs.Within(s.Root, prefix) {
			s.read(filepath.Join(prefix, "pyvenv.cfg"))
			s.allowBase(prefix)
		}
	}
	if interpreter := interpreterOf(resolved); interpreter != "" && !hostfs.Within(s.Root, resolved) {
		s.find(interpreter)
	}
}

// links returns a path and each that it leads to in turn, since all must be visible.
func links(file string) []string {
	chain := []string{file}
	for range 10 {
		target, err := os.Readlink(file)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(file), target)
		}
		file, chain = target, append(chain, target)
	}
	return chain
}

// shebang matches how a script names its interpreter. Pip and uv go through sh where the
// path is too long for the first line or has a space, and pipx quotes it.
var shebang = regexp.MustCompile(`^#!(?:/bin/sh\n'''exec' +(?:'([^']+)'|"([^"]+)"|(\S+))| *\S*/env +(?:-S +)?(\S+)| *"([^"]+)"| *(\S+))`)

// interpreterOf returns the name or path of the program that runs a script, or "".
func interpreterOf(script string) string {
	f, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 4096))
	return string(shebang.Expand(nil, []byte("$1$2$3$4$5$6"), start, shebang.FindSubmatchIndex(start)))
}

// install lets the sandbox use what is installed under a prefix. Its top level
// stays hidden, since tools keep credentials there.
func (s *setup) install(prefix string) {
	if prefix == "/" || prefix == "/usr" {
		return // every sandbox has these
	}
	for _, dir := range []string{"bin", "lib", "lib64", "libexec", "include"} {
		s.read(filepath.Join(prefix, dir))
	}
}
