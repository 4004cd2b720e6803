package harbor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// The files of a task.
const (
	settingsFile    = "task.toml"
	instructionFile = "instruction.md"
	dockerfile      = "environment/Dockerfile"
	testScript      = "tests/test.sh"
	solveScript     = "solution/solve.sh"
)

const (
	maxText  = 1 << 20 // of the settings and of the instruction
	maxFiles = 100_000
)

// A task is a folder that has been read.
type task struct {
	ID string
	// Files has the kind and the hash of everything in the folder, by its path.
	Files map[string]string

	dir         string
	settings    settings
	instruction string
	// addsURL is the first line of the Dockerfile that downloads with ADD, or 0.
	addsURL int
}

func (t *task) Entry() bench.Task {
	category, _ := t.settings.Metadata["category"].(string)
	return bench.Task{ID: t.ID, Group: category}
}

func (t *task) has(name string) bool { return t.Files[name] != "" }

// path names one of the task's files for the user.
func (t *task) path(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

// findTasks returns dir if it is a task, or else the tasks in it. Harbor looks no deeper,
// so there is a refusal for each other folder that holds tasks.
func findTasks(dir string) (folders []string, deeper []error, err error) {
	if dir == "" {
		return nil, nil, errors.New("the suite harbor has no tasks of its own: name a task's folder, or a folder of tasks")
	}
	if isTask(dir) {
		return []string{dir}, nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("want a task's folder, or a folder of tasks: %w", err)
	}
	for _, entry := range entries {
		switch folder := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case isTask(folder):
			folders = append(folders, folder)
		case holdsTasks(folder):
			deeper = append(deeper, refusal{fmt.Errorf("%s: the tasks in it lie too deep: name that folder in a run of its own", folder)})
		}
	}
	if len(folders) == 0 {
		return nil, nil, errors.Join(fmt.Errorf("%s: neither it nor a folder in it has a %s", dir, settingsFile), firstOf(deeper))
	}
	return folders, deeper, nil
}

// holdsTasks looks two levels down, as for a data set that is sorted by category.
func holdsTasks(dir string) bool {
	return slices.ContainsFunc([]string{"*/", "*/*/"}, func(glob string) bool {
		found, _ := fs.Glob(os.DirFS(dir), glob+settingsFile) // the patterns are valid
		return len(found) > 0
	})
}

// readTasks reads the tasks in folders, and reports every bad one.
func readTasks(ctx context.Context, folders []string) ([]*task, error) {
	var tasks []*task
	var faults []error
	for _, folder := range folders {
		t, err := readTask(ctx, folder)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			faults = append(faults, err)
		}
		tasks = append(tasks, t)
	}
	return tasks, firstOf(faults)
}

// isTask is true of a task that has lost its settings too, which must not be passed over.
func isTask(dir string) bool {
	return hostfs.Exists(dir, settingsFile) || hostfs.Exists(dir, instructionFile) || hostfs.Exists(dir, testScript)
}

// addURL matches an instruction that downloads, or whose variable may make it do so.
var addURL = regexp.MustCompile(`(?im)^[ \t]*(?:ONBUILD[ \t]+)?ADD\s(?:.*\\[ \t]*\n)*.*(?:://|git@|\$)`)

func readTask(ctx context.Context, dir string) (*task, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	t := &task{ID: filepath.Base(abs), dir: dir}
	t.Files, err = t.survey(ctx)
	if err != nil {
		return nil, err
	}
	text, err := t.readText(settingsFile)
	if err != nil {
		return nil, err
	}
	t.settings, err = parseSettings(t.path(settingsFile), text)
	if err != nil {
		return nil, err
	}
	if len(t.settings.Steps) > 0 || t.settings.windows() { // they have other files, and will be refused
		return t, nil
	}
	text, err = t.readText(instructionFile)
	if err != nil {
		return nil, err
	}
	t.instruction = withoutCanary(string(text))
	if t.needsBuild() && t.has(dockerfile) {
		text, err = t.readText(dockerfile)
		if at := addURL.FindIndex(text); at != nil {
			t.addsURL = textfile.Line(text, at[0])
		}
	}
	return t, errors.Join(err, t.checkFiles())
}

func (t *task) needsBuild() bool { return t.settings.Environment.Image == "" }

func (t *task) checkFiles() error {
	switch {
	case t.instruction == "":
		return fmt.Errorf("%s: it is empty", t.path(instructionFile))
	case t.needsBuild() && !t.has(dockerfile) && !t.has(composeFile):
		return fmt.Errorf("%s: there is no such file, and %s sets no environment.docker_image", t.path(dockerfile), settingsFile)
	case t.settings.separateVerifier():
		return nil
	case hostfs.Exists(t.path(solveScript)):
		return errors.Join(t.checkScript(testScript), t.checkScript(solveScript))
	}
	return t.checkScript(testScript)
}

// checkScript finds what would keep Linux from starting a script.
func (t *task) checkScript(name string) error {
	file, err := t.openFile(name)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if bytes.Contains(line, []byte("\r")) || bytes.HasPrefix(line, []byte("\uFEFF")) {
		return fmt.Errorf("%s: a shell cannot run it: save it with LF line ends and no byte order mark", t.path(name))
	}
	return err
}

// openFile opens a regular file, and follows no link out of the task's folder.
func (t *task) openFile(name string) (*os.File, error) {
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch info, err := root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no such file", t.path(name))
	case err != nil:
		return nil, fmt.Errorf("%s: %w", t.dir, err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: it is not a regular file", t.path(name))
	}
	return root.Open(name)
}

func (t *task) readText(name string) ([]byte, error) {
	file, err := t.openFile(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.ReadText(file, t.path(name), maxText)
}

// canary matches the comments by which a benchmark marks its text as not for training.
var canary = regexp.MustCompile(`(?i)\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*(?:\n|\z))+`)

// withoutCanary returns an instruction as Harbor shows it to an agent.
func withoutCanary(text string) string { return strings.TrimSpace(canary.ReplaceAllString(text, "")) }

// notOfTask matches what a run in the task's own folder leaves there, and its history.
// None of it reaches a container.
var notOfTask = regexp.MustCompile(`^(?:\.git|[^/]*\.db(?:-wal|-shm|-journal)?)$`)

// survey returns the task's Files as they are now.
func (t *task) survey(ctx context.Context) (map[string]string, error) {
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files := map[string]string{}
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case notOfTask.MatchString(name) && entry.IsDir():
			return fs.SkipDir
		case notOfTask.MatchString(name):
			return nil
		case len(files) >= maxFiles:
			return fmt.Errorf("it has more than %d files", maxFiles)
		}
		files[name], err = describe(root, name, entry)
		return errors.Join(err, ctx.Err())
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.dir, err)
	}
	return files, nil
}

// describe returns a text that changes with an entry of a task's folder.
func describe(root *os.Root, name string, entry fs.DirEntry) (string, error) {
	switch entry.Type() {
	case fs.ModeDir:
		return "folder", nil
	case fs.ModeSymlink:
		// Links in the environment are copied as links, and lead somewhere in the container.
		info, err := root.Stat(name)
		if !strings.HasPrefix(name, "environment/") && err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("the link %s leads out of the task's folder", name)
		}
		if name == "environment" && err == nil && info.IsDir() {
			return "", errors.New("environment is a link: want the folder itself")
		}
		target, err := root.Readlink(name)
		return "link " + target, err
	case 0:
		file, err := root.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return "", err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		return fmt.Sprintf("file %t %x", info.Mode()&0o100 != 0, sum.Sum(nil)), err
	}
	return "", fmt.Errorf("%s is neither a file, a folder nor a link", name)
}

// unchanged keeps a result from being stored under the hash of another task.
func (t *task) unchanged(ctx context.Context) error {
	files, err := t.survey(ctx)
	if err != nil {
		return err
	}
	now := task{Files: files}
	for _, folder := range []string{"environment", "tests", "solution"} { // all else has been read
		if !maps.Equal(now.below(folder), t.below(folder)) {
			return fmt.Errorf("%s has changed since the run began: run it again", t.path(folder))
		}
	}
	return nil
}

// below returns the part of Files that lies in a folder.
func (t *task) below(folder string) map[string]string {
	files := map[string]string{}
	for name, content := range t.Files {
		if strings.HasPrefix(name, folder+"/") {
			files[name] = content
		}
	}
	return files
}
