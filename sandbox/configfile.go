package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/agentsmith/agentsmith/internal/clip"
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

// ParseConfig reads a JSON object with these fields, all optional:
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
// Comments and trailing commas are allowed. Any other field, or one that is given
// twice, is an error, since a restriction would be lost without a word.
//
// Unlike the zero [Config], an empty object allows only a few standard modules,
// and allows /testbed and /tmp/agent. Those two are left out where they do not exist.
func ParseConfig(data []byte) (Config, error) {
	data, err := textfile.Decode("", data)
	if err != nil {
		return Config{}, err
	}
	data, err = textfile.PlainJSON("", data)
	if err != nil {
		return Config{}, err
	}
	var f *configFile
	if err := json.Unmarshal(data, &f); err != nil || f == nil {
		return Config{}, describeJSON(data, err)
	}
	if err := checkFields(data); err != nil {
		return Config{}, err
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
	if c.Limits, err = f.limits(data); err != nil {
		return Config{}, err
	}
	return c, nil
}

// checkFields looks at the names in data, which is a valid object.
func checkFields(data []byte) error {
	var known []string
	for field := range reflect.TypeFor[configFile]().Fields() {
		known = append(known, field.Tag.Get("json"))
	}
	decoder, seen := json.NewDecoder(bytes.NewReader(data)), map[string]bool{}
	for _, err := decoder.Token(); err == nil && decoder.More(); err = decoder.Decode(new(json.RawMessage)) {
		token, _ := decoder.Token()
		name, _ := token.(string)
		line, lower := lineAt(data, decoder.InputOffset()), strings.ToLower(name)
		if !slices.Contains(known, lower) {
			return fmt.Errorf("line %d: there is no field %q; the nearest is %q", line, clip.Line(name, 100), nearest(clip.Line(lower, 100), known))
		}
		if seen[lower] {
			return fmt.Errorf("line %d: %s is given twice", line, name)
		}
		seen[lower] = true
	}
	return nil
}

// nearest prefers the name that shares most words with a wrong one, since people
// leave words out, as in "imports" or "memory_limit", as often as they mistype.
func nearest(wrong string, names []string) string {
	wrong = strings.ReplaceAll(wrong, "timeout", "execution_time")
	shared := func(name string) (letters int) {
		for word := range strings.SplitSeq(name, "_") {
			if word != "max" && strings.Contains(wrong, word[:min(len(word), 4)]) {
				letters += len(word)
			}
		}
		return letters
	}
	distance := func(name string) int { return levenshtein.ComputeDistance(wrong, name) }
	if name := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) }); distance(name) <= 2 {
		return name
	}
	return slices.MinFunc(names, func(a, b string) int { return cmp.Or(shared(b)-shared(a), distance(a)-distance(b)) })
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
