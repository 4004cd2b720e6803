// Package toolchain finds the interpreters, compilers and package caches that
// a project uses on the host, and makes them work on a sandboxed copy of it.
package toolchain

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostfs"
)

// A Project is a work tree and its copy.
type Project struct {
	// Root and Copy are host paths, and Guest is the copy's path in the sandbox.
	// What the toolchain needs outside the copy is made beside it.
	Root, Copy, Guest string
	// Subdir is where the work is done, from the root.
	Subdir string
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
	// Network and AllowHosts are those of the sandbox.
	Network    bool
	AllowHosts []string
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
	// The order is that of PATH.
	pythonErr := s.python(ctx)
	s.golang(ctx)
	rustErr := s.rust()
	s.node(ctx)
	javaErr := s.java()
	s.testPrograms()
	return s.Setup, errors.Join(pythonErr, rustErr, javaErr)
}

// A setup is a [Setup] in the making.
type setup struct {
	Project
	Setup
	allowed []string // the programs that are shared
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
// it the original or the user's home. It reports whether there was any.
func (s *setup) read(paths ...string) (shared bool) {
	home, _ := os.UserHomeDir()
	for _, path := range paths {
		if !filepath.IsAbs(path) || !hostfs.Exists(path) || hostfs.Within(path, s.Root) || hostfs.Within(path, home) {
			continue
		}
		if !slices.Contains(s.Read, path) {
			s.Read = append(s.Read, path)
		}
		shared = true
	}
	return shared
}

func (s *setup) offline() bool { return !s.Network && len(s.AllowHosts) == 0 }

// toolHome returns the directory beside a copy in which a tool keeps its own files.
func toolHome(copyDir, tool string) string { return filepath.Join(copyDir+".tools", tool) }

// golang shares the module cache read-only. The build cache is private, since the
// user's holds their other projects.
func (s *setup) golang(ctx context.Context) {
	if !s.Has("go.mod") {
		return
	}
	query := []string{"env", "GOROOT", "GOMODCACHE", "GOVERSION"}
	found := s.ask(ctx, []string{"GOPROXY=off"}, "go", query...)
	if found == nil { // go.mod asks for a toolchain that is not here
		found = s.ask(ctx, []string{"GOTOOLCHAIN=local"}, "go", query...)
	}
	if len(found) != 3 || runtime.GOOS == "windows" {
		return
	}
	root, cache, version := found[0], found[1], found[2]
	s.read(cache)
	switch {
	case !hostfs.Exists(cache):
	case !s.offline(): // new modules need a cache that can be written
		s.Env = append(s.Env, "GOPROXY=file://"+cache+"/cache/download,https://proxy.golang.org,direct")
	default:
		s.Env = append(s.Env, "GOMODCACHE="+cache, "GOPROXY=off", "GOSUMDB=off")
	}
	if !s.Container {
		s.read(root)
		s.Path = append(s.Path, filepath.Join(root, "bin"))
		s.Env = append(s.Env, "GOROOT="+root, "GOTOOLCHAIN=local")
		if os.MkdirAll(BuildCache(s.Copy), 0o777) == nil { // or else it lies in the sandbox's home
			s.Write, s.Env = append(s.Write, BuildCache(s.Copy)), append(s.Env, "GOCACHE="+BuildCache(s.Copy))
		}
		s.Notes = append(s.Notes, "using "+version+" from "+root)
	}
}

// rust gives cargo a home of its own, since the user's holds credentials, with
// links to the crates that are downloaded.
func (s *setup) rust() error {
	cargo, err := exec.LookPath("cargo")
	if s.Container || !s.Has("Cargo.toml") || err != nil {
		return nil
	}
	s.use(cargo)
	if rustup := homeOf("RUSTUP_HOME", ".rustup"); hostfs.Exists(rustup) {
		s.read(rustup)
		s.Env = append(s.Env, "RUSTUP_HOME="+rustup)
	}
	s.Notes = append(s.Notes, "using "+cargo)
	registry := func(host string) bool { return strings.HasSuffix(strings.TrimSuffix(host, ":443"), ".crates.io") }
	if s.Network || slices.ContainsFunc(s.AllowHosts, registry) { // cargo downloads into the sandbox's own home
		return nil
	}
	home := toolHome(s.Copy, "cargo")
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	for _, name := range []string{"registry", "git"} {
		if cache := filepath.Join(homeOf("CARGO_HOME", ".cargo"), name); hostfs.Exists(cache) {
			s.read(cache)
			if err := os.Symlink(cache, filepath.Join(home, name)); err != nil {
				return err
			}
		}
	}
	s.Write = append(s.Write, home)
	s.Env = append(s.Env, "CARGO_HOME="+home, "CARGO_NET_OFFLINE=true")
	return nil
}

// node needs only its program: node_modules is part of the copy.
func (s *setup) node(ctx context.Context) {
	if !s.Has("package.json") {
		return
	}
	s.Path = append(s.Path, s.guest(filepath.Join(s.Root, s.Subdir, "node_modules", ".bin")))
	s.Env = append(s.Env, "CI=true", "NO_UPDATE_NOTIFIER=1") // or test runners watch for changes
	// Or pnpm finds that node_modules has moved, and installs it again.
	s.Env = append(s.Env, "pnpm_config_verify_deps_before_run=false")
	if s.Container {
		return
	}
	if found := s.ask(ctx, nil, "node", "-p", "process.execPath"); len(found) == 1 {
		s.use(found[0])
		s.Notes = append(s.Notes, "using "+found[0])
	}
	cache, _ := os.UserCacheDir()
	// Where pnpm and yarn are Corepack's, this has the releases that projects ask for.
	if corepack := cmp.Or(os.Getenv("COREPACK_HOME"), filepath.Join(cache, "node", "corepack")); s.offline() && s.read(corepack) {
		s.Env = append(s.Env, "COREPACK_HOME="+corepack, "COREPACK_ENABLE_NETWORK=0")
	}
}

// homeOf returns a tool's directory: the variable's value, or name in the user's home.
func homeOf(variable, name string) string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv(variable), filepath.Join(home, name))
}
