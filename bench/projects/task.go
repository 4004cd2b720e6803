package projects

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

//go:embed all:tasks library
var builtin embed.FS

const maxSpecBytes = 256 << 10

type task struct {
	ID, Tier, Spec    string
	Needs             []string
	Hidden, Reference project.Files
}

// locate returns the folder of tasks that source names, the name of a folder of
// the user's, and the one tier to keep.
func locate(source string) (folder fs.FS, name, tier string, err error) {
	switch source {
	case "simple", "intermediate", "complex":
		tier = source
		fallthrough
	case "", "projects":
		folder, err = fs.Sub(builtin, "tasks")
		return folder, "", tier, err
	}
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		return nil, "", "", fmt.Errorf("%s is not a folder of tasks, nor one of projects, simple, intermediate and complex", source)
	}
	dir, err := filepath.Abs(source)
	return os.DirFS(dir), filepath.Base(dir), "", err
}

// readTasks reads the tasks in folder, which may be one itself and then has the
// id name.
func readTasks(ctx context.Context, folder fs.FS, name string) (tasks []task, err error) {
	dirs, err := taskFolders(folder, ".", 2)
	if err != nil {
		return nil, err
	}
	if len(dirs) == 0 {
		return nil, errors.New("there is no task: each is a folder with spec.md and tests/")
	}
	places := map[string]string{}
	for _, dir := range dirs {
		t, err := readTask(folder, dir)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if t.ID = cmp.Or(t.ID, name); places[t.ID] != "" {
			return nil, fmt.Errorf("%s and %s have the same id", places[t.ID], dir)
		}
		tasks, places[t.ID] = append(tasks, t), dir
	}
	return tasks, nil
}

// taskFolders returns the tasks that lie at most depth levels below dir.
func taskFolders(folder fs.FS, dir string, depth int) (dirs []string, err error) {
	if exists(folder, dir, "spec.md") || dir != "." && exists(folder, dir, "tests") {
		return []string{dir}, nil
	}
	if depth == 0 {
		return nil, nil
	}
	names, err := subfolders(folder, dir)
	for _, name := range names {
		below, err := taskFolders(folder, path.Join(dir, name), depth-1)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, below...)
	}
	return dirs, err
}

// subfolders names the folders in dir that are not hidden, and links to such.
func subfolders(folder fs.FS, dir string) (names []string, err error) {
	entries, err := fs.ReadDir(folder, dir)
	for _, entry := range entries {
		name := entry.Name()
		if info, err := fs.Stat(folder, path.Join(dir, name)); err == nil && info.IsDir() && name[0] != '.' && name != "__MACOSX" {
			names = append(names, name)
		}
	}
	return names, err
}

func readTask(folder fs.FS, dir string) (t task, err error) {
	if dir != "." {
		t.Tier, t.ID = path.Split(dir)
		t.Tier = strings.TrimSuffix(t.Tier, "/")
	}
	if t.Spec, err = readText(folder, path.Join(dir, "spec.md")); err != nil {
		return t, err
	}
	if strings.TrimSpace(t.Spec) == "" {
		return t, fmt.Errorf("%s is empty", path.Join(dir, "spec.md"))
	}
	if t.Hidden, err = readProject(folder, path.Join(dir, "tests")); err != nil {
		return t, err
	}
	if !slices.ContainsFunc(t.Hidden.Paths(), isTestFile) {
		return t, fmt.Errorf("%s has no test_*.py", path.Join(dir, "tests"))
	}
	if exists(folder, dir, "reference") {
		if t.Reference, err = readProject(folder, path.Join(dir, "reference")); err != nil {
			return t, err
		}
	}
	if exists(folder, dir, "needs.txt") {
		t.Needs, err = readNeeds(folder, path.Join(dir, "needs.txt"))
	}
	return t, err
}

func isTestFile(name string) bool {
	return strings.HasSuffix(name, "_test.py") || strings.HasPrefix(path.Base(name), "test_") && path.Ext(name) == ".py"
}

func readNeeds(folder fs.FS, name string) (modules []string, err error) {
	text, err := readText(folder, name)
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); pytext.IsName(line) {
			modules = append(modules, line)
		} else if line != "" {
			return nil, fmt.Errorf("%s:%d: %q is not the name of a module to import", name, i+1, line)
		}
	}
	return modules, err
}

func readProject(folder fs.FS, dir string) (project.Files, error) {
	sub, err := fs.Sub(folder, dir)
	if err != nil || !exists(folder, dir, ".") {
		return nil, fmt.Errorf("there is no folder %s", dir)
	}
	files, err := project.Load(sub)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return files, nil
}

func readText(folder fs.FS, name string) (string, error) {
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := textfile.ReadText(file, name, maxSpecBytes)
	return string(data), err
}

func exists(folder fs.FS, dir, name string) bool {
	_, err := fs.Stat(folder, path.Join(dir, name))
	return err == nil
}
