package packages

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/sandbox"
)

//go:embed python/startup.py
var startup string

// variable begins the entry of a sandbox's environment that names the folder of its packages.
const variable = "AGENTSMITH_PACKAGES="

// An environment describes a folder of the cache.
type environment struct {
	dir string

	// Python is the interpreter's guest path, and ABI its suffix for extension modules.
	Python, ABI string
	// Path and PythonPath are those variables in a sandbox whose config leaves them alone.
	Path, PythonPath string
	// Modules are the top-level ones of the packages that were named.
	Modules []string
}

func load(dir string) (*environment, error) {
	e := &environment{dir: dir}
	data, err := os.ReadFile(filepath.Join(dir, "environment.json"))
	if err == nil {
		err = json.Unmarshal(data, e)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, so remove it: %w", dir, err)
	}
	return e, nil
}

// apply returns c, whose slices it may change, with e in place of its Packages.
func (e *environment) apply(c sandbox.Config) sandbox.Config {
	c.Packages, c.Read = nil, append(c.Read, e.dir)
	defaults := []string{variable + guestPath(e.dir), "PATH=" + e.Path, "PYTHONPATH=" + e.PythonPath}
	c.Env, c.CommandEnv = e.extend(append(defaults, c.Env...)), e.extend(c.CommandEnv)
	if c.Imports != nil { // whoever names a package means it to be imported
		for _, module := range e.Modules {
			if !slices.Contains(c.Imports, module) {
				c.Imports = append(c.Imports, module, module+".*")
			}
		}
	}
	return c
}

// Replace reports whether the packages that [Provide] has given c hold any of those top-level modules.
func Replace(c sandbox.Config, modules []string) bool {
	for _, dir := range c.Read {
		if !slices.Contains(c.Env, variable+guestPath(dir)) {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(dir, "site-packages")) // an import will say what is wrong with it
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			name, _, _ := strings.Cut(entry.Name(), ".")
			return slices.Contains(modules, name)
		})
	}
	return false
}

// extend adds e to each PATH and PYTHONPATH among the entries.
func (e *environment) extend(entries []string) []string {
	for i, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		var dirs []string
		if value != "" {
			dirs = strings.Split(value, ":")
		}
		switch name {
		case "PYTHONPATH": // first, or another sitecustomize would hide ours
			dirs = slices.Insert(dirs, 0, guestPath(e.dir)+"/startup")
		case "PATH": // ahead of the interpreter's own programs, and behind what the user has put before those
			at := slices.Index(dirs, path.Dir(e.Python))
			if at < 0 {
				at = len(dirs)
			}
			dirs = slices.Insert(dirs, at, guestPath(e.dir)+"/bin")
		}
		entries[i] = name + "=" + strings.Join(dirs, ":")
	}
	return entries
}

// launcher runs a program with the packages, even after "PYTHONPATH=src".
const launcher = `#!/bin/sh
case ":$PYTHONPATH:" in
*:%[1]s:*) ;;
*) export PYTHONPATH=%[1]s"${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec %[2]s "$@"
`

// finish completes the folder built, which holds site-packages and will become e.dir.
func (e *environment) finish(built string) error {
	// Before the host reads any of it. Wheels cannot hold links, so a link is a build's trick.
	err := filepath.WalkDir(built, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !entry.Type().IsRegular() {
			return fmt.Errorf("the build has left a link, %q", clip.Line(strings.TrimPrefix(name, built), 200))
		}
		return err
	})
	if err != nil {
		return err
	}
	description, err := json.Marshal(e)
	if err != nil {
		return err
	}
	files := map[string]string{"environment.json": string(description), "abi": e.ABI, "startup/sitecustomize.py": startup}
	launch := func(name, program string) {
		files["bin/"+name] = fmt.Sprintf(launcher, shell.Quote(guestPath(e.dir)+"/startup"), shell.Quote(program))
	}
	programs, _ := os.ReadDir(filepath.Join(built, "site-packages", "bin")) // there may be none
	for _, program := range programs {
		if !program.IsDir() {
			launch(program.Name(), guestPath(e.dir)+"/site-packages/bin/"+program.Name())
		}
	}
	for _, name := range []string{"python", "python3"} {
		launch(name, e.Python)
	}
	for name, text := range files {
		file, mode := filepath.Join(built, name), fs.FileMode(0o644)
		if strings.HasPrefix(name, "bin/") {
			mode = 0o755
		}
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), mode))
	}
	return errors.Join(err, publish(built))
}

// publish lets all read a tree and only its owner change it, whatever the umask, since a
// container's user need not be the host's. The cache's own folder keeps other users out.
func publish(tree string) error {
	return filepath.WalkDir(tree, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(name, 0o755)
		}
		return os.Chmod(name, 0o644)
	})
}

// guestPath returns where every executor shows a shared path of the host.
func guestPath(host string) string {
	return filepath.ToSlash(host[len(filepath.VolumeName(host)):])
}
