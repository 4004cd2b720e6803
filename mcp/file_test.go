package mcp

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

const sampleFile = `{"theme": "dark", "mcpServers": {
	"z": {"command": "run", "args": ["--port", 80, "${DIR:-/srv}"], "env": {"DEBUG": true, "K": "${env:MCP_TEST_KEY}"}, "cwd": "d"},
	// "gone": {"command": "it's \"old"},
	"off": {"disabled": true, "url": "${UNSET}"}, "also off": {"enabled": false, "command": "run"},
	"a": {"type": "http", "url": "http://127.0.0.1/mcp", "headers": {"Authorization": "Bearer ${MCP_TEST_KEY}"}, "other": 1}, /* é */
}}`

func readText(t *testing.T, text string) ([]Config, error) {
	path := filepath.Join(t.TempDir(), "servers.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadConfig(path)
}

func TestLoadConfig(t *testing.T) {
	t.Setenv("MCP_TEST_KEY", "k${1}")
	t.Setenv("DIR", "")
	want := []Config{
		{Name: "z", Command: "run", Args: []string{"--port", "80", "/srv"}, Env: map[string]string{"DEBUG": "true", "K": "k${1}"}, Dir: "d"},
		{Name: "a", URL: "http://127.0.0.1/mcp", Headers: map[string]string{"Authorization": "Bearer k${1}"}},
	}
	for _, text := range []string{sampleFile, "\uFEFF" + strings.ReplaceAll(sampleFile, "\n", "\r\n"), strings.Replace(sampleFile, "mcpServers", "servers", 1)} {
		got, err := readText(t, text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}

func TestLoadConfigErrors(t *testing.T) {
	entry := func(text string) string { return "{\"mcpServers\": {\n\"s\": " + text + "}}" }
	for text, want := range map[string]string{
		"":                                   "servers.json:1: not valid JSON: the file is empty",
		"{}":                                 `want an object "mcpServers"`,
		entry(`{"command": 'x'}`):            "servers.json:2: not valid JSON: invalid character",
		entry(`{}`):                          `servers.json:2: server "s": a server needs either`,
		entry(`{"url": "${input:api-key}"}`): "put it in the environment variable MCP_INPUT_API_KEY",
		entry(`{"command": "x", "hiddenTools": ["a"]}`):            `"hiddenTools" is not supported`,
		entry(`{"command": "x", "tools": {"a": false}}`):           `field "tools": want a list`,
		entry(`{"command": "x", "tools": [], "allowedTools": []}`): "keep one",
		entry(`{"command": "x", "\ud800": 1, "tools": []}`):        "want an object with a command",
		entry(`"run"`):                                     "want an object with a command",
		entry(`{"command": "x", "args": "-v"}`):            `field "args": unexpected string`,
		entry(`{"url": "${MCP_TEST_UNSET}"}`):              `field "url": the environment variable MCP_TEST_UNSET is not set`,
		entry(`{"type": "ws", "url": "x"}`):                `"ws" is not supported`,
		entry(`{"command": "${config:python.path}"}`):      "only the editor knows ${config:python.path}",
		entry(`{"command": "x", "envFile": "absent.env"}`): "absent.env",
		entry(`{"command": 7}`):                            `field "command": unexpected number`,
		`{"projects": {"/elsewhere": {"mcpServers": {}}}}`: "no servers are listed for",
		`{"mcp": {"excluded": "s"}, "mcpServers": {}}`:     `excluded": unexpected string`,
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v; want %q", text, err, want)
		}
	}
}

func TestToolFilters(t *testing.T) {
	for filter, want := range map[string]string{
		`"toolTimeout": 5, "alwaysAllow": ["look"], "includeTools": null`: "look wipe db/wipe",
		`"disabledTools": ["wipe"]`:                                       "look db/wipe",
		`"excludeTools": ["*wipe"], "disabled_tools": []`:                 "look",
		`"includeTools": ["look(path)"]`:                                  "look",
		`"disabledTools": ["s_look", "mcp__s__wipe"]`:                     "db/wipe",
		`"allowedTools": []`:                                              "",
		`"tools": ["*"], "blockedTools": ["look"]`:                        "wipe db/wipe",
	} {
		configs, err := readText(t, `{"mcpServers": {"s": {"command": "x", `+filter+`}}}`)
		if err != nil {
			t.Fatal(err)
		}
		got := slices.DeleteFunc([]string{"look", "wipe", "db/wipe"}, func(name string) bool { return !configs[0].offers(name) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q", filter, got)
		}
	}
}

func FuzzParseConfig(f *testing.F) {
	f.Setenv("MCP_TEST_KEY", "v")
	envFile := regexp.MustCompile(`(?i)file`)
	for i := range len(sampleFile) / 8 {
		f.Add([]byte(sampleFile[:8*i] + sampleFile[9*i%len(sampleFile):]))
	}
	for _, file := range editorFiles {
		f.Add([]byte(file.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data, _ = textfile.PlainJSON("", data)
		data = envFile.ReplaceAll(data, nil) // which could name any file of this machine
		configs, offset, _ := parseConfig(data, place{cwd: "/"})
		if offset < 0 || offset > len(data) {
			t.Errorf("the offset %d is outside the file", offset)
		}
		for _, config := range configs {
			if _, err := config.withDefaults(); err != nil {
				t.Errorf("accepted %+v: %v", config, err)
			}
		}
	})
}
