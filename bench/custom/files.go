package custom

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/secretfile"
)

// maxFiles bounds one file or folder of a task, and the workspace that a check is given.
const maxFiles = 256 << 20

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxFiles>>20)

// A file is a file or a folder for a task's workspace.
type file struct {
	// Name is its path there.
	Name string
	// Content is that of a file which the row spells out.
	Content string `json:",omitempty"`
	// Hash stands for the content of one on disk, which is read again when it is needed.
	Hash string `json:",omitempty"`

	source string // its path in the folder of the task file
	// entries are the paths in the workspace of all that it holds. A folder's ends in a slash.
	entries []string
}

// A tree is what has been read of a file or a folder on disk.
type tree struct {
	hash    string
	entries []string // as for a file, from the folder of the task file
}

// A folder is the one that holds the task file. A row can name nothing outside it,
// since the tasks may be someone else's.
type folder struct {
	path, tasks string // tasks is the task file's name in it
	trees       map[string]tree
}

// files reads a field that lists paths, or that gives contents by name.
func (d *folder) files(row *records.Record, field string) (files []file) {
	value := text(row, field)
	var contents map[string]string
	var paths []string
	var err error
	switch {
	case strings.HasPrefix(value, "{"):
		err = json.Unmarshal([]byte(value), &contents)
	case strings.HasPrefix(value, "["):
		err = json.Unmarshal([]byte(value), &paths)
	default: // as typed into a cell
		paths = strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ';' || r == '\n' })
	}
	if err != nil {
		row.Failf(field, "must be a list of paths, or an object of names and texts, found %s", clip.Line(value, 40))
	}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if !filepath.IsLocal(name) || path.Clean(name) == "." || strings.ContainsRune(name, 0) {
			row.Failf(field, "names %q, which is no file inside the workspace", name)
		}
		files = append(files, file{Name: path.Clean(name), Content: contents[name], entries: []string{path.Clean(name)}})
	}
	for _, name := range paths {
		f, err := d.file(strings.TrimSpace(name))
		if err != nil {
			row.Failf(field, "names %q: %v", name, err)
		}
		files = append(files, f)
	}
	return files
}

// file looks up a path. As for cp, one that ends in /. stands for a folder's content.
func (d *folder) file(name string) (f file, err error) {
	f.Name, f.source = path.Clean(name), path.Clean(name)
	if strings.HasSuffix(name, "/.") {
		f.Name = "."
	}
	switch {
	case d.path == "":
		return f, errors.New("tasks that are no file on this machine must spell their files out")
	case !filepath.IsLocal(f.source):
		return f, errors.New("a path must lead into the folder of the task file")
	case d.trees[f.source].hash == "":
		d.trees[f.source], err = d.read(f.source)
	}
	f.Hash, f.entries = d.trees[f.source].hash, d.trees[f.source].entries
	if f.Name == "." && len(f.entries) > 0 {
		f.entries = lo.Map(f.entries[1:], func(name string, _ int) string { return strings.TrimPrefix(name, f.source+"/") })
	}
	return f, err
}

// read lists a file or a folder, and hashes its names, contents and executable bits.
func (d *folder) read(source string) (t tree, err error) {
	root, err := os.OpenRoot(d.path)
	if err != nil {
		return t, err
	}
	defer root.Close()
	h, left := sha256.New(), int64(maxFiles)
	err = fs.WalkDir(root.FS(), source, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			t.entries = append(t.entries, name+"/")
			return nil
		}
		t.entries = append(t.entries, name)
		if entry.Type()&fs.ModeSymlink != 0 { // it is copied as a link
			target, err := root.Readlink(name)
			fmt.Fprintf(h, "%q -> %q\n", name, target)
			return err
		}
		info, err := root.Stat(name)
		if err != nil {
			return err
		}
		left -= info.Size()
		switch {
		case d.holds(d.tasks, info):
			return errors.New("that would show the agent the task file, with what it expects")
		case d.holds(".env", info) || secretfile.IsEnv(entry.Name()):
			return fmt.Errorf("%s may hold API keys, which no sandbox is given: spell such a file out in the row if the task needs one", name)
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is no regular file", name)
		case left < 0:
			return errTooLarge
		}
		data, err := root.Open(name)
		if err != nil {
			return err
		}
		defer data.Close()
		fmt.Fprintf(h, "%q %t %d\n", name, info.Mode()&0o100 != 0, info.Size())
		_, err = io.Copy(h, data)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no such file in %s", d.path)
	}
	t.hash = hex.EncodeToString(h.Sum(nil)[:16])
	return t, err
}

// holds reports whether the file of that name is the one that info describes, under whatever name.
func (d *folder) holds(name string, info fs.FileInfo) bool {
	own, err := os.Stat(filepath.Join(d.path, name))
	return err == nil && os.SameFile(own, info)
}
