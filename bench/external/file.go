package external

import (
	"bytes"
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

	"github.com/pelletier/go-toml/v2"
	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/requirement"
	"github.com/agentsmith/agentsmith/internal/secretfile"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

const (
	// formatVersion is the version of agent files that this release reads.
	formatVersion = 1
	// maxFile keeps the command within what Linux takes as one argument.
	maxFile = 100 << 10
	// maxFolder bounds an agent's own files, which are read when it is loaded.
	maxFolder = 1 << 30
	fieldList = "version, command, packages, omit, python, files, env and idle_seconds"
)

// A file is what an agent file says. Its JSON form goes into the scaffold's version, so a
// new field must be left out of that when it is not set.
type file struct {
	Version     int               `toml:"version"`
	Command     string            `toml:"command"`
	Packages    []string          `toml:"packages" json:",omitempty"`
	Omit        []string          `toml:"omit" json:",omitempty"`
	Python      string            `toml:"python" json:",omitempty"`
	Env         map[string]string `toml:"env" json:",omitempty"`
	IdleSeconds int               `toml:"idle_seconds" json:",omitempty"`
	// Files is a host path. What counts for the version is not that but FilesHash.
	Files     string `toml:"files" json:"-"`
	FilesHash string `toml:"-" json:",omitempty"`
}

// readFile reads the agent file at path, and the folder that it names.
func readFile(path string) (file, error) {
	data, err := textfile.Read(path, maxFile)
	if err != nil {
		return file{}, err
	}
	f, err := parse(path, data)
	if err != nil || f.Files == "" {
		return f, err
	}
	if !filepath.IsAbs(f.Files) {
		f.Files = filepath.Join(filepath.Dir(path), f.Files)
	}
	f.FilesHash, err = hashFolder(f.Files)
	if err != nil {
		return f, fieldError(path, data, "files", err)
	}
	return f, nil
}

// parse reads the text of an agent file, which errors call name.
func parse(name string, data []byte) (f file, err error) {
	var fields map[string]any
	if err := toml.Unmarshal(data, &fields); err != nil {
		return f, syntaxError(name, data, err)
	}
	// First, since a later version may have other fields.
	if fields["version"] != int64(formatVersion) {
		return f, fieldError(name, data, "version", fmt.Errorf("this release reads agent files that say version = %d", formatVersion))
	}
	if field, err := checkTypes(fields); err != nil {
		return f, fieldError(name, data, field, err)
	}
	if err := toml.NewDecoder(bytes.NewReader(data)).Decode(&f); err != nil {
		return f, syntaxError(name, data, err)
	}
	if field, err := f.check(); err != nil {
		return f, fieldError(name, data, field, err)
	}
	return f, nil
}

// checkTypes returns a field that is unknown or of the wrong type. The decoder's own
// errors would speak of Go's types.
func checkTypes(fields map[string]any) (field string, err error) {
	isText := func(v any) bool { s, ok := v.(string); return ok && !strings.Contains(s, "\x00") }
	for _, field := range sortedKeys(fields) {
		var ok bool
		var want string
		switch value := fields[field]; field {
		case "version", "idle_seconds":
			n, isNumber := value.(int64)
			ok, want = isNumber && n > 0 && n <= 1e6, "a whole number from 1 to 1000000"
		case "command", "python", "files":
			ok, want = isText(value), "text in quotes"
		case "packages", "omit":
			list, isList := value.([]any)
			ok, want = isList && lo.EveryBy(list, isText), "a list of texts in quotes"
		case "env":
			table, isTable := value.(map[string]any)
			ok, want = isTable && lo.EveryBy(lo.Values(table), isText), `a table of NAME = "value"`
		default:
			return field, errors.New("there is no such field; the fields are " + fieldList)
		}
		if !ok {
			return field, errors.New("want " + want)
		}
	}
	return "", nil
}

// check returns a field whose value cannot work.
func (f file) check() (field string, err error) {
	if strings.TrimSpace(f.Command) == "" {
		return "command", errors.New("want the shell command that runs the agent")
	}
	if _, err := requirement.Parse(f.Packages); err != nil {
		return "packages", err
	}
	for _, name := range f.Omit {
		if !fs.ValidPath(name) || name == "." || len(f.Packages) == 0 {
			return "omit", fmt.Errorf("%q: want a path within the installed packages, such as \"pandas\"", clip.Line(name, 100))
		}
	}
	if f.Python != "" && !regexp.MustCompile(`^3\.\d\d?$`).MatchString(f.Python) {
		return "python", errors.New(`want the oldest version that the agent runs on, such as "3.10"`)
	}
	for _, name := range sortedKeys(f.Env) {
		if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) {
			return "env", fmt.Errorf("%q is not the name of a variable", clip.Line(name, 100))
		}
		if slices.Contains(reservedEnv, name) {
			return "env", fmt.Errorf("%s is set for the agent, which reaches only the job's model and needs no key", name)
		}
	}
	return "", nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func syntaxError(name string, data []byte, err error) error {
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		return textfile.At(name, line, textfile.Stray(data, line, column, err))
	}
	return fmt.Errorf("%s: %w", name, err)
}

// fieldError names a field, with its line if the file has it.
func fieldError(name string, data []byte, field string, err error) error {
	err = fmt.Errorf("%s: %w", clip.Line(field, 100), err)
	key, _ := regexp.Compile(`(?m)^[ \t]*\[*[ \t]*["']?` + regexp.QuoteMeta(field) + `["']?[ \t]*[=.\]]`)
	if key == nil || !key.Match(data) {
		return fmt.Errorf("%s: %w", name, err)
	}
	return textfile.At(name, textfile.Line(data, key.FindIndex(data)[0]), err)
}

// hashFolder identifies what a sandbox is given of dir, but for its times.
func hashFolder(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	tree, hash, left := os.DirFS(dir), sha256.New(), int64(maxFolder)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if !entry.IsDir() && secretfile.IsEnv(entry.Name()) { // all of the folder reaches the sandbox
			return fmt.Errorf("%s may hold keys, which no agent is given: keep the agent in a folder of its own", filepath.Join(dir, name))
		}
		if entry.Type() == fs.ModeSymlink {
			target, err := fs.ReadLink(tree, name)
			fmt.Fprintf(hash, "%q -> %q\n", name, target)
			return err
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		left -= info.Size()
		if left < 0 {
			return fmt.Errorf("%s holds more than %d GiB", dir, maxFolder>>30)
		}
		fmt.Fprintf(hash, "%q %d %t\n", name, info.Size(), info.Mode()&0o100 != 0)
		content, err := tree.Open(name)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(hash, content)
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
