package toolchain

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// golang shares the module cache read-only. The build cache is private, being
// in the sandbox's own home.
func (s *setup) golang(ctx context.Context) error {
	if !s.Has("go.mod") {
		return nil
	}
	query := []string{"env", "GOROOT", "GOMODCACHE", "GOVERSION"}
	found := s.ask(ctx, []string{"GOPROXY=off"}, "go", query...)
	if found == nil { // go.mod asks for a toolchain that is not here
		found = s.ask(ctx, []string{"GOTOOLCHAIN=local"}, "go", query...)
	}
	if len(found) != 3 || runtime.GOOS == "windows" {
		return nil
	}
	root, cache, version := found[0], found[1], found[2]
	s.read(cache)
	switch {
	case !exists(cache):
	case s.Network: // new modules need a cache that can be written
		s.Env = append(s.Env, "GOPROXY=file://"+cache+"/cache/download,https://proxy.golang.org,direct")
	default:
		s.Env = append(s.Env, "GOMODCACHE="+cache, "GOPROXY=off", "GOSUMDB=off")
	}
	if !s.Container {
		s.read(root)
		s.Path = append(s.Path, filepath.Join(root, "bin"))
		s.Env = append(s.Env, "GOROOT="+root, "GOTOOLCHAIN=local")
		s.Notes = append(s.Notes, "using "+version+" from "+root)
	}
	return nil
}

// rust gives cargo a home of its own, since the user's holds credentials, with
// links to the crates that are downloaded.
func (s *setup) rust(context.Context) error {
	cargo, err := exec.LookPath("cargo")
	if s.Container || !s.Has("Cargo.toml") || err != nil {
		return nil
	}
	s.use(cargo)
	if rustup := homeOf("RUSTUP_HOME", ".rustup"); exists(rustup) {
		s.read(rustup)
		s.Env = append(s.Env, "RUSTUP_HOME="+rustup)
	}
	s.Notes = append(s.Notes, "using "+cargo)
	if s.Network {
		return nil
	}
	home := filepath.Join(s.Scratch, "cargo")
	if err := os.Mkdir(home, 0o777); err != nil {
		return err
	}
	for _, name := range []string{"registry", "git"} {
		if cache := filepath.Join(homeOf("CARGO_HOME", ".cargo"), name); exists(cache) {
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
func (s *setup) node(ctx context.Context) error {
	if !s.Has("package.json") {
		return nil
	}
	s.Path = append(s.Path, s.guest(filepath.Join(s.Root, s.Subdir, "node_modules", ".bin")))
	s.Env = append(s.Env, "CI=true", "NO_UPDATE_NOTIFIER=1") // or test runners watch for changes
	if s.Container {
		return nil
	}
	if found := s.ask(ctx, nil, "node", "-p", "process.execPath"); len(found) == 1 {
		s.use(found[0])
		s.Notes = append(s.Notes, "using "+found[0])
	}
	return nil
}

// java shares the JDK.
func (s *setup) java(context.Context) error {
	if s.Container || !s.Has("pom.xml") && !s.Has("build.gradle*") {
		return nil
	}
	home := os.Getenv("JAVA_HOME")
	if java, err := exec.LookPath("java"); home == "" && err == nil {
		java, _ = filepath.EvalSymlinks(java)
		home = filepath.Dir(filepath.Dir(java))
	}
	if home == "" {
		return nil
	}
	configs, _ := filepath.Glob("/etc/java*")
	s.read(append(configs, home, "/etc/maven/m2.conf", "/etc/maven/logging")...)
	s.Path, s.Env = append(s.Path, filepath.Join(home, "bin")), append(s.Env, "JAVA_HOME="+home)
	s.Notes = append(s.Notes, "using the JDK in "+home)
	return nil
}

// homeOf returns a tool's directory: the variable's value, or name in the user's home.
func homeOf(variable, name string) string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv(variable), filepath.Join(home, name))
}
