// Package toolchain finds the interpreters, compilers and package caches that
// a project uses on the host, and makes them work on a sandboxed copy of it.
package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Project is a work tree and its copy.
type Project struct {
	// Root and Copy are host paths, and Guest is the copy's path in the sandbox.
	Root, Copy, Guest string
	// Subdir is where the work is done, from the root.
	Subdir string
	// Scratch is an empty host directory beside the copy.
	Scratch string
	// Venvs are the virtualenvs that were left out of the copy, from the root.
	Venvs []string
	// Tracked are the files that git tracks, from the root.
	Tracked []string
	// Has reports whether the project has a file whose name matches a glob.
	Has func(glob string) bool
	// Test is the test command, and Python the interpreter that the user named.
	Test, Python string
	// Container reports that the host's programs cannot be used, and OwnImage
	// that the user's image has the project's packages.
	Container, OwnImage bool
	Network             bool
}

// A Setup is what the sandbox needs.
type Setup struct {
	Read, Write []string
	Env         []string
	// Path holds the directories that lead PATH.
	Path []string
	// Notes tell the user what was found.
	Notes []string
}

// Prepare sets up each language that the project has.
func Prepare(ctx context.Context, p Project) (Setup, error) {
	s := &setup{Project: p}
	for _, language := range []func(context.Context) error{s.python, s.golang, s.rust, s.node, s.java, s.testProgram} {
		if err := language(ctx); err != nil {
			return Setup{}, err
		}
	}
	return s.Setup, nil
}

type setup struct {
	Project
	Setup
}

// ask returns the lines that a host program prints in the project's directory,
// where version managers choose for it.
func (s *setup) ask(ctx context.Context, env []string, program string, args ...string) []string {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = filepath.Join(s.Root, s.Subdir)
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.Output()
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(output), "\r", ""), "\n"), "\n")
}

// read lets the sandbox read those of paths that exist, unless that would show
// it the original or the user's home.
func (s *setup) read(paths ...string) {
	home, _ := os.UserHomeDir()
	for _, path := range paths {
		if filepath.IsAbs(path) && exists(path) && !within(path, s.Root) && !within(path, home) && !slices.Contains(s.Read, path) {
			s.Read = append(s.Read, path)
		}
	}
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

// use puts a host program on the sandbox's PATH.
func (s *setup) use(program string) {
	s.allow(program)
	if dir := filepath.Dir(program); dir != "/usr/bin" && dir != "/bin" && !slices.Contains(s.Path, dir) {
		s.Path = append(s.Path, dir)
	}
}

// allow lets the sandbox run a host program, through any links.
func (s *setup) allow(program string) {
	resolved, _ := filepath.EvalSymlinks(program)
	if _, err := exec.LookPath(resolved); err != nil {
		return // a link in a virtualenv can name any file, such as a key
	}
	for _, file := range []string{program, resolved} {
		if dir := filepath.Dir(file); filepath.Base(dir) == "bin" {
			s.install(filepath.Dir(dir))
		} else {
			s.read(file)
		}
	}
}

var commandWord = regexp.MustCompile(`(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([\w+-][\w.+-]*)`)

// testProgram makes the programs that the test command names available, after
// those of the languages.
func (s *setup) testProgram(context.Context) error {
	if s.Container {
		return nil
	}
	for _, match := range commandWord.FindAllStringSubmatch(s.Test, 20) {
		onPath := slices.ContainsFunc(s.Path, func(dir string) bool { return exists(filepath.Join(dir, match[1])) })
		if program, err := exec.LookPath(match[1]); err == nil && !onPath && !within(s.Root, program) {
			s.use(program)
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// within reports whether path is dir or lies in it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
