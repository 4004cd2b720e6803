package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const fullConfig = `{
 "authorized_imports": [" os.*"], "allowed_directories": ["/w"], "readable_directories": ["/r"],
 "workspace": "here", "python": "py", "image": "img", "env": {"B": "2", "A": "é"}, "network": true,
 "packages": ["numpy<2"], "allowed_hosts": ["example.com"],
 "max_execution_time_seconds": 1.5, "max_memory_mb": 64, "max_disk_mb": 2.0,
 "max_processes": 3, "max_open_files": 40, "max_output_bytes": 5
}`

func ExampleParseConfig() {
	c, err := ParseConfig([]byte(`{"authorized_imports": ["math"], "max_execution_time_seconds": 5}`))
	fmt.Println(c.Imports, c.Limits.Time, err)
	// Output: [math] 5s <nil>
}

func TestLoadConfig(t *testing.T) {
	want := Config{
		Image: "img", Python: "py", Workspace: "here", Read: []string{"/r"}, Write: []string{"/w"},
		Env: []string{"A=é", "B=2"}, Imports: []string{"os.*"}, Network: true,
		Packages: []string{"numpy<2"}, AllowHosts: []string{"example.com"},
		Limits: Limits{1500 * time.Millisecond, 64 << 20, 3, 40, 2 << 20, 5},
	}
	path := filepath.Join(t.TempDir(), "c.json")
	for _, text := range []string{fullConfig, "\ufeff" + strings.ReplaceAll(fullConfig, "\n", "\r\n\r\n")} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := LoadConfig(path)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func TestImportsInConfig(t *testing.T) {
	usual, _ := ParseConfig([]byte(`{}`))
	none, _ := ParseConfig([]byte(`{"authorized_imports": []}`))
	all, _ := ParseConfig([]byte(`{"authorized_imports": ["*"]}`))
	if !slices.Contains(usual.Imports, "collections.*") || none.Imports == nil || len(none.Imports) > 0 || all.Imports != nil {
		t.Errorf("usual %q, none %#v, all %#v", usual.Imports, none.Imports, all.Imports)
	}
}

func TestBadConfig(t *testing.T) {
	for text, want := range map[string]string{
		" ":                                    "empty",
		"null":                                 "want a JSON object",
		"[1]":                                  "want a JSON object",
		"{ // a comment\n\"a\": [1,],\nb}":     "line 3: not valid JSON",
		"{\n\"authorized_imports\": \"os\"}":   "line 2: authorized_imports: want a list of strings, found string",
		"{\n\n\"max_memory_mb\": 0}":           "line 3: max_memory_mb: want a positive number",
		`{"max_execution_time_seconds": 1e30}`: "max_execution_time_seconds",
		`{"network": false, "Network": true}`:  "Network is given twice",
		"{\"authorized_imports\": [\n\"os\",\n1]}": "line 3: authorized_imports: want a string, found number",
		`{"max_disk_mb": 0, "max_processes": -1}`:  "not 0\nline 1: max_processes",
		`{"env": {"A=B": ""}}`:                     "env",
	} {
		if _, err := ParseConfig([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseConfig(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestAnUnknownFieldIsRefusedWithTheNearest(t *testing.T) {
	for field, want := range map[string]string{
		"max_memory": "max_memory_mb", "memory_limit": "max_memory_mb", "maxMemoryMB": "max_memory_mb", "authorised_imports": "authorized_imports",
		"imports": "authorized_imports", "timeout": "max_execution_time_seconds", "netwotk": "network", "allowed_dirs": "allowed_directories",
		"max_procs": "max_processes", "read_directories": "readable_directories",
	} {
		_, err := ParseConfig(fmt.Appendf(nil, "{\"env\": {\"A\": \"1\"},\n%q: 1}", field))
		if want := fmt.Sprintf("line 2: there is no field %q; the nearest is %q", field, want); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzParseConfig(f *testing.F) {
	for i := 0; i <= len(fullConfig); i += 20 {
		f.Add([]byte(fullConfig[:i] + "}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := ParseConfig(data)
		if l := c.Limits; err == nil && min(int64(l.Time), l.Memory, l.Disk, int64(l.Processes), int64(l.Output)) < 0 {
			t.Errorf("negative limits: %+v", l)
		}
	})
}

func TestDeepNestingIsRefused(t *testing.T) {
	_, err := ParseConfig([]byte("{\n\"env\": " + strings.Repeat("[", 20000) + strings.Repeat("]", 20000) + "}"))
	if !strings.HasPrefix(fmt.Sprint(err), "line 2: not JSON") {
		t.Errorf("got %v", err)
	}
}
