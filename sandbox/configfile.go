package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// What a configuration file allows unless it says otherwise.
const (
	usualImports = `math math.* collections collections.* typing typing.* datetime datetime.* itertools re json
		functools operator heapq bisect copy string random array cmath`
	usualDirectories = `/testbed /tmp/agent`
)

type configFile struct {
	Imports   []string          `json:"authorized_imports"`
	Write     []string          `json:"allowed_directories"`
	Read      []string          `json:"readable_directories"`
	Workspace string            `json:"workspace"`
	Python    string            `json:"python"`
	Image     string            `json:"image"`
	Env       map[string]string `json:"env"`
	Network   bool              `json:"network"`
	Seconds   *float64          `json:"max_execution_time_seconds"`
	MemoryMB  *float64          `json:"max_memory_mb"`
	DiskMB    *float64          `json:"max_disk_mb"`
	Processes *float64          `json:"max_processes"`
	OpenFiles *float64          `json:"max_open_files"`
	Output    *float64          `json:"max_output_bytes"`
}

// LoadConfig reads a file of at most 1 MiB as by [ParseConfig].
func LoadConfig(path string) (Config, error) {
	data, err := textfile.Read(path, 1<<20)
	if err != nil {
		return Config{}, err
	}
	c, err := ParseConfig(data)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// ParseConfig reads a JSON object with these fields, all optional, and ignores others:
//
//	authorized_imports          Imports; ["*"] allows all, and eval and exec too
//	allowed_directories         Write
//	readable_directories        Read
//	workspace, python, image    Workspace, Python, Image
//	env                         Env, as an object
//	network                     Network
//	max_execution_time_seconds  Limits.Time
//	max_memory_mb, max_disk_mb  Limits.Memory and Limits.Disk, in MiB
//	max_processes, max_open_files, max_output_bytes
//
// Comments and trailing commas are allowed.
//
// Unlike the zero [Config], an empty object allows only a few standard modules,
// and allows /testbed and /tmp/agent. Those two are left out where they do not exist.
func ParseConfig(data []byte) (Config, error) {
	data = textfile.PlainJSON(textfile.Decode(data))
	var f *configFile
	if err := json.Unmarshal(data, &f); err != nil || f == nil {
		return Config{}, describeJSON(data, err)
	}
	c := Config{Imports: f.Imports, Write: f.Write, Read: f.Read, Workspace: f.Workspace, Python: f.Python, Image: f.Image, Network: f.Network}
	for i, pattern := range c.Imports {
		c.Imports[i] = strings.TrimSpace(pattern)
	}
	if c.Imports == nil {
		c.Imports = strings.Fields(usualImports)
	} else if slices.Contains(c.Imports, "*") {
		c.Imports = nil
	}
	usual := strings.Fields(usualDirectories)
	if c.Write == nil {
		c.Write = slices.Clone(usual)
	}
	c.Write = slices.DeleteFunc(c.Write, func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil && slices.Contains(usual, dir)
	})
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return Config{}, fieldError(data, "env", fmt.Sprintf("%q is not the name of a variable", name))
		}
		c.Env = append(c.Env, name+"="+f.Env[name])
	}
	var err error
	if c.Limits, err = f.limits(data); err != nil {
		return Config{}, err
	}
	return c, nil
}

func (f *configFile) limits(data []byte) (Limits, error) {
	var err error
	scaled := func(field string, value *float64, unit float64) int64 {
		if value == nil {
			return 0
		}
		if *value*unit < 1 || *value > 1e9 {
			err = errors.Join(err, fieldError(data, field, fmt.Sprintf("want a positive number up to 1e9, not %v", *value)))
			return 0
		}
		return int64(*value * unit)
	}
	limits := Limits{
		Time:      time.Duration(scaled("max_execution_time_seconds", f.Seconds, float64(time.Second))),
		Memory:    scaled("max_memory_mb", f.MemoryMB, 1<<20),
		Disk:      scaled("max_disk_mb", f.DiskMB, 1<<20),
		Processes: int(scaled("max_processes", f.Processes, 1)),
		OpenFiles: int(scaled("max_open_files", f.OpenFiles, 1)),
		Output:    int(scaled("max_output_bytes", f.Output, 1)),
	}
	return limits, err
}

func describeJSON(data []byte, err error) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("empty; want a JSON object")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: not JSON: %w", lineAt(data, syntax.Offset), err)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok || mismatch.Field == "" {
		return errors.New("line 1: want a JSON object")
	}
	want := map[string]string{
		"[]string": "a list of strings", "map[string]string": "an object", "string": "a string",
		"float64": "a number", "bool": "true or false",
	}[mismatch.Type.String()]
	return fmt.Errorf("line %d: %s: want %s, found %s", lineAt(data, mismatch.Offset), mismatch.Field, want, mismatch.Value)
}

func fieldError(data []byte, field, problem string) error {
	offset := bytes.Index(data, []byte(`"`+field+`"`))
	return fmt.Errorf("line %d: %s: %s", lineAt(data, int64(offset)), field, problem)
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:max(0, min(offset, int64(len(data))))], []byte("\n"))
}
