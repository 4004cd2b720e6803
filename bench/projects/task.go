package projects

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

//go:embed all:tasks library
var builtin embed.FS

const maxSpecBytes = 256 << 10

// A task's fields make its hash.
type task struct {
	ID, Tier, Spec    string
	Needs             []string
	Hidden, Reference project.Files
}

// Entry implements [taskset.Task].
func (t task) Entry() bench.Task { return bench.Task{ID: t.ID, Group: t.Tier} }

var tiers = []string{"simple", "intermediate", "complex"}

// readTasks reads all the built-in tasks, or else those in the folder source,
// whose name it also returns. That folder may be a task itself.
func readTasks(ctx context.Context, source string) (tasks []task, name string, err error) {
	var r reader
	if source == "" || source == "projects" || slices.Contains(tiers, source) {
		r.folder, r.err = fs.Sub(builtin, "tasks")
	} else if info, err := os.Stat(source); err == nil && info.IsDir() {
		r, name = openFolder(source)
	} else {
		return nil, "", fmt.Errorf("%s is not a folder of tasks, nor one of projects, simple, intermediate and complex", source)
	}
	places := map[string]string{}
	for _, dir := range r.taskFolders(".", 2) {
		t := r.task(dir)
		t.ID = cmp.Or(t.ID, name)
		if places[t.ID] != "" {
			r.failf("%s and %s have the same id", places[t.ID], dir)
		}
		r.err = cmp.Or(r.err, ctx.Err())
		if r.err != nil {
			break
		}
		tasks, places[t.ID] = append(tasks, t), dir
	}
	if len(tasks) == 0 {
		r.failf("there is no task: each is a folder with spec.md and tests/")
	}
	if r.err != nil {
		return nil, "", fmt.Errorf("%s: %w", source, r.err)
	}
	return tasks, name, nil
}

// A reader reads a folder of tasks or projects. Like a [records.Record], it
// gives zero values for what is wrong, and remembers the first fault.
type reader struct {
	folder fs.FS
	err    error
}

// openFolder also returns the folder's own name, even for a dir such as ".".
func openFolder(dir string) (r reader, name string) {
	dir, err := filepath.Abs(dir)
	return reader{os.DirFS(dir), err}, filepath.Base(dir)
}

func (r *reader) failf(format string, args ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf(format, args...))
}

func (r *reader) has(elem ...string) bool {
	_, err := fs.Stat(r.folder, path.Join(elem...))
	return err == nil
}

// taskFolders returns the tasks that lie at most depth levels below dir. A folder
// with only tests counts, so that its missing spec.md is reported.
func (r *reader) taskFolders(dir string, depth int) (dirs []string) {
	if r.has(dir, "spec.md") || dir != "." && r.has(dir, "tests") {
		return []string{dir}
	}
	if depth > 0 {
		for _, below := range r.subfolders(dir) {
			dirs = append(dirs, r.taskFolders(below, depth-1)...)
		}
	}
	return dirs
}

// subfolders returns the paths of the folders in dir that are not hidden, and of links to such.
func (r *reader) subfolders(dir string) (dirs []string) {
	entries, err := fs.ReadDir(r.folder, dir)
	r.err = cmp.Or(r.err, err)
	for _, entry := range entries {
		name := entry.Name()
		if info, err := fs.Stat(r.folder, path.Join(dir, name)); err == nil && info.IsDir() && name[0] != '.' && name != "__MACOSX" {
			dirs = append(dirs, path.Join(dir, name))
		}
	}
	return dirs
}

// task reads the task in dir. It has no id if dir is the folder itself.
func (r *reader) task(dir string) (t task) {
	if dir != "." {
		t.Tier, t.ID = path.Split(dir)
		t.Tier = strings.TrimSuffix(t.Tier, "/")
	}
	t.Spec = r.text(path.Join(dir, "spec.md"))
	if strings.TrimSpace(t.Spec) == "" {
		r.failf("%s is empty", path.Join(dir, "spec.md"))
	}
	t.Hidden = r.project(path.Join(dir, "tests"))
	if !slices.ContainsFunc(t.Hidden.Paths(), isTestFile) {
		r.failf("%s has no test_*.py", path.Join(dir, "tests"))
	}
	if r.has(dir, "reference") {
		t.Reference = r.project(path.Join(dir, "reference"))
	}
	if r.has(dir, "needs.txt") {
		t.Needs = r.needs(path.Join(dir, "needs.txt"))
	}
	return t
}

func isTestFile(name string) bool {
	return strings.HasSuffix(name, "_test.py") || strings.HasPrefix(path.Base(name), "test_") && path.Ext(name) == ".py"
}

// needs reads a list of modules, one to a line, with comments after "#".
func (r *reader) needs(name string) (modules []string) {
	for i, line := range strings.Split(r.text(name), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if module := strings.TrimSpace(line); pytext.IsName(module) {
			modules = append(modules, module)
		} else if module != "" {
			r.failf("%s:%d: %q is not the name of a module to import", name, i+1, module)
		}
	}
	return modules
}

func (r *reader) project(dir string) project.Files {
	sub, err := fs.Sub(r.folder, dir)
	if err != nil || !r.has(dir) {
		r.failf("there is no folder %s", dir)
		return nil
	}
	files, err := project.Load(sub)
	if err != nil {
		r.failf("%s: %w", dir, err)
	}
	return files
}

func (r *reader) text(name string) string {
	var data []byte
	file, err := r.folder.Open(name)
	if err == nil {
		defer file.Close()
		data, err = textfile.ReadText(file, name, maxSpecBytes)
	}
	r.err = cmp.Or(r.err, err)
	return string(data)
}
