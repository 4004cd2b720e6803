package hostgit

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// runs matches the settings whose value is a command.
var runs = regexp.MustCompile(`^(core\.(fsmonitor|sshcommand)|filter\..*|(diff|hook)\..*\.(command|textconv)|diff\.external|merge\..*\.driver)$`)

// hookLists are where the usual hook managers look for what to run.
const hookLists = ".husky .pre-commit-config.yaml .pre-commit-config.yml prek.toml lefthook.yml lefthook.yaml .lefthook.yml .lefthook " +
	"lefthook-local.yml .overcommit.yml"

// Hooks returns the paths in dir that its repository's git runs or takes settings
// from, whether or not they exist yet. They are from dir, with slashes.
func Hooks(ctx context.Context, dir string) ([]string, error) {
	top := topOf(dir)
	if top == "" {
		return nil, nil
	}
	g := lister(top)
	gitDir, err := g.Line(ctx, "rev-parse", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	settings, err := g.List(ctx, "", "config", "-z", "--list", "--show-origin")
	if err != nil {
		return nil, err
	}
	hooks, paths := filepath.Join(gitDir, "hooks"), []string{gitDir}
	for record := range slices.Chunk(settings, 2) { // the origin, and "NAME\nVALUE"
		file, fromFile := strings.CutPrefix(record[0], "file:")
		switch name, value, _ := strings.Cut(record[len(record)-1], "\n"); {
		case !fromFile: // such as our own, which turn the hooks off
		case name == "core.hookspath":
			hooks = value
		case name == "core.excludesfile":
			paths = append(paths, value)
		case strings.HasPrefix(name, "include") && strings.HasSuffix(name, ".path"):
			paths = append(paths, from(filepath.Dir(file), value))
		case runs.MatchString(name):
			paths = append(paths, filesIn(top, value)...)
		}
	}
	paths = append(paths, hooks)
	installed, _ := os.ReadDir(from(top, hooks))
	for _, hook := range installed {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			paths = append(paths, filepath.Join(hooks, hook.Name())) // it may be a link into the work tree
			paths = append(paths, strings.Fields(hookLists)...)
		}
	}
	return within(dir, top, paths), nil
}

// filesIn returns the words of a command that name a file, if it runs in top.
func filesIn(top, command string) (files []string) {
	for word := range strings.FieldsSeq(command) {
		word = strings.Trim(word, `"'`)
		if info, err := os.Stat(from(top, word)); err == nil && !info.IsDir() {
			files = append(files, word)
		}
	}
	return files
}

// from returns a path that may be relative to dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// within returns those of paths, and of their links' targets, that lie in dir.
func within(dir, top string, paths []string) (found []string) {
	for _, path := range paths {
		path = from(top, path)
		target, _ := filepath.EvalSymlinks(path)
		for _, place := range []string{path, target} {
			if rel, err := filepath.Rel(dir, place); err == nil && filepath.IsLocal(rel) && rel != "." {
				found = append(found, filepath.ToSlash(rel))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
