package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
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

// A field is a member of a configuration file, with the function that checks
// its JSON value and stores it.
type field struct {
	name  string
	store func(value []byte) error
}

// fields returns the fields of a file, which store into c.
func (c *Config) fields() []field {
	return []field{
		{"authorized_imports", plain(&c.Imports)},
		{"allowed_directories", plain(&c.Write)},
		{"readable_directories", plain(&c.Read)},
		{"workspace", plain(&c.Workspace)},
		{"python", plain(&c.Python)},
		{"image", plain(&c.Image)},
		{"env", c.storeEnv},
		{"packages", plain(&c.Packages)},
		{"network", plain(&c.Network)},
		{"allowed_hosts", plain(&c.AllowHosts)},
		{"max_execution_time_seconds", positive(&c.Limits.Time, time.Second)},
		{"max_memory_mb", positive(&c.Limits.Memory, 1<<20)},
		{"max_disk_mb", positive(&c.Limits.Disk, 1<<20)},
		{"max_processes", positive(&c.Limits.Processes, 1)},
		{"max_open_files", positive(&c.Limits.OpenFiles, 1)},
		{"max_output_bytes", positive(&c.Limits.Output, 1)},
	}
}

func plain(target any) func([]byte) error {
	return func(value []byte) error { return json.Unmarshal(value, target) }
}

// positive stores a number of units, which may have a fraction. A limit that came
// to zero would take its default, and 1e9 seconds still fit a [time.Duration].
func positive[T ~int | ~int64](limit *T, unit T) func([]byte) error {
	return func(value []byte) error {
		var n *float64
		if err := json.Unmarshal(value, &n); err != nil || n == nil {
			return err
		}
		if *n*float64(unit) < 1 || *n > 1e9 {
			return fmt.Errorf("want a positive number up to 1e9, not %v", *n)
		}
		*limit = T(*n * float64(unit))
		return nil
	}
}

// storeEnv sorts the entries, so that one file always gives the same Config.
func (c *Config) storeEnv(value []byte) error {
	var env map[string]string
	err := json.Unmarshal(value, &env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q is not the name of a variable", name)
		}
		c.Env = append(c.Env, name+"="+env[name])
	}
	return err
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
//	packages                    Packages, which may be imported whatever Imports says
//	network, allowed_hosts      Network, AllowHosts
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
	var c Config
	if err := decodeFields(data, c.fields()); err != nil {
		return Config{}, err
	}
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
	return c, nil
}

// decodeFields stores each member of data, which is valid JSON. It goes member by
// member, since [json.Unmarshal] lets a second field of one name replace the first
// and gives no line for an unknown one. All wrong values are reported together.
func decodeFields(data []byte, fields []field) (wrong error) {
	decoder, seen := json.NewDecoder(bytes.NewReader(data)), map[int]bool{}
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return errors.New("line 1: want a JSON object")
	}
	for decoder.More() {
		token, _ := decoder.Token()
		name, _ := token.(string)
		line, lower := textfile.Line(data, int(decoder.InputOffset())), strings.ToLower(name)
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == lower })
		if i < 0 {
			return fmt.Errorf("line %d: there is no field %q; the nearest is %q", line, clip.Line(name, 100), nearest(clip.Line(lower, 100), fields).name)
		}
		if seen[i] {
			return fmt.Errorf("line %d: %s is given twice", line, name)
		}
		seen[i] = true

		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil { // it is nested too deeply
			return fmt.Errorf("line %d: not JSON: %w", line, err)
		}
		err := fields[i].store(value)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			line = textfile.Line(data, int(decoder.InputOffset()+mismatch.Offset)-len(value))
			err = fmt.Errorf("want %s, found %s", jsonTypes[mismatch.Type.String()], mismatch.Value)
		}
		if err != nil {
			wrong = errors.Join(wrong, fmt.Errorf("line %d: %s: %w", line, lower, err))
		}
	}
	return wrong
}

// jsonTypes word a field's Go type for someone who writes JSON.
var jsonTypes = map[string]string{
	"[]string": "a list of strings", "map[string]string": "an object", "string": "a string",
	"float64": "a number", "bool": "true or false",
}

// nearest prefers the name that shares most words with a wrong one, since people
// leave words out, as in "imports" or "memory_limit", as often as they mistype.
func nearest(wrong string, fields []field) field {
	wrong = strings.ReplaceAll(wrong, "timeout", "execution_time")
	shared := func(f field) (letters int) {
		for word := range strings.SplitSeq(f.name, "_") {
			// Three letters also match a short form, such as "procs" or "dirs".
			if word != "max" && strings.Contains(wrong, word[:min(len(word), 3)]) {
				letters += len(word)
			}
		}
		return letters
	}
	distance := func(f field) int { return levenshtein.ComputeDistance(wrong, f.name) }
	if f := slices.MinFunc(fields, func(a, b field) int { return distance(a) - distance(b) }); distance(f) <= 2 {
		return f
	}
	return slices.MinFunc(fields, func(a, b field) int { return cmp.Or(shared(b)-shared(a), distance(a)-distance(b)) })
}
