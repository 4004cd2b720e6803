package swebench

// This file lends the checkout of a mined task the toolchain of the user's clone.

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/patch"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/internal/toolchain"
)

// useToolchain configures the sandbox for the languages of the checkout. Of the clone it
// shares the virtualenv and node_modules alone, since the rest holds the fix.
func (w *workspace) useToolchain(ctx context.Context, clone string) error {
	dir := w.config.Workspace
	clone, err := filepath.EvalSymlinks(clone)
	if err != nil {
		return err
	}
	files, err := hostgit.Git{Dir: dir}.List(ctx, "", "ls-files", "-z")
	if err != nil {
		return err
	}
	tracked, err := hostgit.InClone(clone).List(ctx, "", "ls-files", "-z")
	if err != nil {
		return err
	}
	// An old commit may lack the go.mod or package.json of today, which a set-up command can supply.
	has := func(glob string) bool { return len(named(files, glob))+len(named(tracked, glob)) > 0 }
	project := toolchain.Project{
		Root: clone, Copy: dir, Tracked: tracked, Has: has,
		Test: strings.Join(slices.Concat(w.setupCommands(), w.Rebuild, w.Commands), "\n"), Python: w.expand(w.config.Python),
		OwnImage: w.config.Image != "" && !strings.HasPrefix(w.config.Image, "python:"), // a stock image has no packages
	}
	config := w.config
	config.Image, config.Mount, config.Python = w.expand(config.Image), "/testbed", project.Python
	if config.Image == "" {
		config.Python = "" // the project's may be too old to run a sandbox
	}
	for _, manifest := range named(files, "package.json") {
		modules, err := toolchain.LinkModules(clone, dir, path.Dir(manifest))
		if err != nil {
			return err
		}
		if modules != "" {
			config.Read = append(slices.Clip(config.Read), modules)
		}
	}
	w.config, w.notes, err = toolchain.Configure(ctx, w.options.Opener, config, project)
	if err != nil {
		return err
	}
	modules := slices.Concat(goModules(dir, files), goModules(clone, tracked))
	w.shareBuilds(clone, modules)
	if err := checkNotInstalled(w.config.Read, named(files, "*.py"), patch.Paths(w.Gold)); err != nil {
		return err
	}
	w.config.Read = withoutModules(w.config.Read, modules)
	// Or git would take what was lent for a part of a solution.
	info := filepath.Join(dir, ".git", "info")
	return errors.Join(os.MkdirAll(info, 0o755), os.WriteFile(filepath.Join(info, "exclude"), []byte("node_modules/\n/.venv/\n/venv/\n"), 0o644))
}

// named returns those of files whose own name matches a glob.
func named(files []string, glob string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		match, _ := path.Match(glob, path.Base(file)) // the patterns are valid
		return !match
	})
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

// goModules returns the paths of the modules among the files of a work tree.
func goModules(dir string, files []string) (modules []string) {
	for _, file := range named(files, "go.mod") {
		name := filepath.Join(dir, file)
		if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || mined.IsTest(file) {
			continue
		}
		text, _ := textfile.Read(name, 1<<20) // Go itself reports one that cannot be read
		if match := moduleLine.FindSubmatch(text); match != nil {
			modules = append(modules, string(match[1]))
		}
	}
	return modules
}

// shareBuilds starts the checkout with the dependencies that Go has built for this
// clone before. That is most of the time which a small project's tests take.
func (w *workspace) shareBuilds(clone string, modules []string) {
	folder, err := cachedir.Path("go-builds-v1")
	if err != nil || len(modules) == 0 || !hostfs.Exists(toolchain.BuildCache(w.config.Workspace)) {
		return
	}
	key := records.Hash([]any{clone, w.Commands, w.options.Config.Env, w.notes}) // the notes name Go's version
	w.builds = &toolchain.Builds{Dir: filepath.Join(folder, key), Copy: w.config.Workspace, Modules: modules}
	w.builds.Load()
}
