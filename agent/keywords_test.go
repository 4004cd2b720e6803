package agent

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider"
)

func TestSynonym(t *testing.T) {
	for params, cases := range map[string]map[string]string{
		"pattern file_pattern":         {"filepath": "file_pattern", "path": "file_pattern", "query": "pattern", "exclude_file": "", "file_type": ""},
		"filepath start_line end_line": {"filePath": "filepath", "line_start": "start_line", "end": "end_line", "num_lines": "", "line": ""},
		"filepath old_str new_str":     {"old_string": "old_str", "new_text": "new_str", "new": "new_str", "text": "", "replace_all": ""},
		"directory pattern":            {"path": "directory", "dir": "directory", "glob": ""},
		"command workdir":              {"cmd": "command", "cwd": "workdir", "working_directory": "workdir"},
		"amount_cents source_file":     {"amount": "", "file": ""},
		"account_number":               {"account_name": ""},
		"file path":                    {"filename": ""},
	} {
		for written, want := range cases {
			if got := synonym(written, strings.Fields(params)); got != want {
				t.Errorf("%s among %s: got %q, want %q", written, params, got, want)
			}
		}
	}
}

func TestRenameArguments(t *testing.T) {
	for _, c := range []struct{ extra, args, want string }{
		{"false", `{"path":1}`, `{"filepath":1}`},
		{"false", `{"path":1,"filepath":2}`, `{"path":1,"filepath":2}`},
		{"true", `{"path":1}`, `{"path":1}`},
		{`{"type":"number"}`, `{"path":1}`, `{"path":1}`},
	} {
		spec := provider.ToolSpec{Schema: []byte(`{"properties":{"filepath":{}},"additionalProperties":` + c.extra + "}")}
		if got, notes := renameArguments(spec, []byte(c.args)); string(got) != c.want || (notes == nil) != (c.args == c.want) {
			t.Errorf("%+v: got %s and %q", c, got, notes)
		}
	}
}
