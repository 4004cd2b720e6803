package rlimit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/guest"
	"github.com/agentsmith/agentsmith/sandbox/internal/packages"
)

// An interpreter is a Python on the host.
type interpreter struct {
	path       string
	needs      []string // what it reads
	supervisor []byte   // compiled by it
	stamp      string   // of path, when it was probed
}

// stampOf returns a text that changes when a file is replaced. The compiled
// supervisor suits only the version that compiled it.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// providePackages returns c with paths and variables in place of its Packages, which
// are installed for its interpreter.
func (s *Server) providePackages(ctx context.Context, c sandbox.Config) (sandbox.Config, error) {
	if len(c.Packages) == 0 {
		return c, nil
	}
	python, err := findInterpreter(ctx, cmp.Or(c.Python, s.options.Python))
	if err != nil {
		return c, err
	}
	return packages.Provide(ctx, s, fmt.Sprintln("host", python.path, python.stamp), c)
}

// probed memoizes probe by path. Asking takes several times as long as opening
// a sandbox, and far longer through a version manager's shim.
var probed sync.Map

// findInterpreter returns the named Python, or else the first usual one that works.
func findInterpreter(ctx context.Context, name string) (*interpreter, error) {
	names, failure := []string{name}, "interpreter"
	if name == "" {
		names, failure = []string{"python3", "python", "/usr/bin/python3"}, "found no Python 3.8 or later; install one or set Config.Python"
	}
	var first error
	for _, name := range names {
		python, err := lookUp(ctx, name)
		if err == nil || ctx.Err() != nil {
			return python, err
		}
		first = cmp.Or(first, err)
	}
	return nil, fmt.Errorf("rlimit: %s: %w", failure, first)
}

func lookUp(ctx context.Context, name string) (*interpreter, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, err
	}
	if known, ok := probed.Load(path); ok {
		if python := known.(*interpreter); python.stamp == stampOf(python.path) {
			return python, nil
		}
	}
	python, err := probe(ctx, path)
	if err == nil {
		probed.Store(path, python)
	}
	return python, err
}

// probe asks an interpreter where it lives, which for a shim is elsewhere, and has
// it compile the supervisor.
func probe(ctx context.Context, path string) (*interpreter, error) {
	cmd := exec.CommandContext(ctx, path, guest.Args(guest.Probe)...)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(guest.Source()), time.Second
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s does not work as Python 3.8 or later: %w: %s", path, err, clip.Line(string(exit.Stderr), 300))
	} else if err != nil {
		return nil, err
	}
	// A shim or a sitecustomize module may have printed something first.
	_, out, _ = bytes.Cut(out, []byte("\x00probe\x00"))
	fields := bytes.SplitN(out, []byte{0}, 4)
	if len(fields) < 4 {
		return nil, fmt.Errorf("%s is not a Python interpreter", path)
	}
	executable, prefix, base := string(fields[0]), string(fields[1]), string(fields[2])
	needs := slices.Concat(installation(prefix), installation(base), linkChain(executable, 16))
	return &interpreter{executable, needs, guest.Compiled(fields[3]), stampOf(executable)}, nil
}

// installation returns the folders that belong to a Python with the given
// prefix, which may be one that holds much else.
func installation(prefix string) []string {
	home, _ := os.UserHomeDir()
	names := []string{"bin", "lib", "lib64", "include", "pyvenv.cfg"}
	if _, err := os.Stat(filepath.Join(prefix, "pyvenv.cfg")); err == nil {
		names = append(names, "share") // a virtualenv, which may have been made at the top of a project
	} else if prefix != "/" && prefix != home && !strings.HasSuffix(prefix, "/.local") {
		return []string{prefix}
	}
	for i, name := range names {
		names[i] = filepath.Join(prefix, name)
	}
	return names
}

// linkChain returns path and each link on the way to the file that it names. It
// follows at most limit of them, since links can form a loop.
func linkChain(path string, limit int) []string {
	target, err := os.Readlink(path)
	if err != nil || limit == 0 {
		return []string{path}
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return append([]string{path}, linkChain(target, limit-1)...)
}
