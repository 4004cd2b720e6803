package mcp

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// editorFiles are by their paths from the home folder, for which HOME stands in them.
var editorFiles = []struct {
	path, text string
	want       []Config
}{
	{"shop/.vscode/mcp.json", `{
		"inputs": [{"type": "promptString", "id": "api-key", "password": true}, {"id": "port", "default": 80}],
		"servers": {
			"a": {"type": "stdio", "command": "${userHome}${/}run", "args": ["${workspaceFolder}/s.py", "${workspaceFolderBasename}", "${input:port}"],
				"envFile": "${workspaceFolder}/.env", "env": {"B": "${input:api-key}"}},
			"b": {"type": "sse", "url": "http://127.0.0.1/sse", "oauth": {"clientId": "id"}}}}`,
		[]Config{
			{Name: "a", Command: "HOME/run", Args: []string{"HOME/shop/s.py", "shop", "80"}, Env: map[string]string{"A": "a b", "B": "typed"}, Dir: "HOME/shop"},
			{Name: "b", URL: "http://127.0.0.1/sse", SSE: true, OAuth: &OAuth{ClientID: "id"}},
		}},
	{"shop/.cursor/mcp.json", `{"mcpServers": {
		"a": {"command": "npx -y 'my server' ~/notes", "cwd": "src", "envFile": ".env"},
		"b": {"url": "http://127.0.0.1/", "auth": {"CLIENT_ID": "id", "CLIENT_SECRET": "${env:KEY}", "scopes": ["r", "w"]}},
		"c": {"command": "~/my tools/run"},
		"d": {"command": "python", "args": ["here.py"]}}}`,
		[]Config{
			{Name: "a", Command: "npx", Args: []string{"-y", "my server", "HOME/notes"}, Env: map[string]string{"A": "a b", "B": "b"}, Dir: "HOME/shop/src"},
			{Name: "b", URL: "http://127.0.0.1/", OAuth: &OAuth{ClientID: "id", ClientSecret: "k", Scopes: []string{"r", "w"}}},
			{Name: "c", Command: "HOME/my tools/run", Dir: "HOME/shop"},
			{Name: "d", Command: "python", Args: []string{"here.py"}},
		}},
	{".cursor/mcp.json", `{"mcpServers": {
		"a": {"command": "x", "args": ["${workspaceFolder}", "--root=~", "~ann", "a~/b", "$KEY", "{env:KEY}", "${1%.py}"], "env": {"P": "~/p"}},
		"b": {"command": "ssh", "args": ["box", "~/server"]}}}`,
		[]Config{
			{Name: "a", Command: "x", Args: []string{"HOME/work/src", "--root=HOME", "~ann", "a~/b", "$KEY", "{env:KEY}", "${1%.py}"}, Env: map[string]string{"P": "HOME/p"}},
			{Name: "b", Command: "ssh", Args: []string{"box", "~/server"}},
		}},
	{"shop/.mcp.json", `{"mcpServers": {"a": {"type": "http", "url": "${URL:-http://127.0.0.1}/mcp", "oauth": {"clientId": "id", "callbackPort": 8080, "scopes": "r w"}}}}`,
		[]Config{{Name: "a", URL: "http://127.0.0.1/mcp", OAuth: &OAuth{ClientID: "id", Scopes: []string{"r", "w"}, RedirectURL: "http://localhost:8080/callback"}}}},
	{".claude.json", `{"numStartups": 3, "mcpServers": {"a": {"command": "user"}, "b": {"command": "user"}, "off": {"command": "x"}}, "projects": {
		"HOME/shop": {"mcpServers": {"other": {"command": "${UNSET}"}}},
		"HOME/work/src": {"allowedTools": [], "mcpServers": {}},
		"HOME/work": {"mcpServers": {"b": {"command": "own"}, "c": {"command": "own"}}, "disabledMcpServers": ["off"]}}}`,
		[]Config{{Name: "a", Command: "user"}, {Name: "b", Command: "own"}, {Name: "c", Command: "own"}}},
	{".gemini/settings.json", `{"mcp": {"allowed": ["a", "b", "c"], "excluded": ["c"]}, "mcpServers": {
		"a": {"command": "x", "env": {"K": "$KEY", "P": "pa$UNSET"}, "timeout": 30000, "trust": true},
		"b": {"httpUrl": "http://127.0.0.1/", "oauth": {"enabled": true, "authorizationUrl": "A", "tokenUrl": "T", "redirectUri": "R"}},
		"c": {"command": "x"}, "d": {"command": "x"}}}`,
		[]Config{
			{Name: "a", Command: "x", Env: map[string]string{"K": "k", "P": "pa$UNSET"}},
			{Name: "b", URL: "http://127.0.0.1/", OAuth: &OAuth{AuthURL: "A", TokenURL: "T", RedirectURL: "R"}},
		}},
	{"cline_mcp_settings.json", `{"mcpServers": {"a": {"transportType": "sse", "url": "http://127.0.0.1/", "autoApprove": [], "disabled": false},
		"b": {"serverUrl": "http://127.0.0.1/", "type": "streamableHttp"}}}`,
		[]Config{{Name: "a", URL: "http://127.0.0.1/", SSE: true, OAuth: &OAuth{}}, {Name: "b", URL: "http://127.0.0.1/", OAuth: &OAuth{}}}},
	{"zed/settings.json", `{"context_servers": {"a": {"command": {"path": "x", "args": ["1"], "env": {"K": "v"}}, "settings": {}},
		"b": {"source": "custom", "command": "y", "args": [], "env": null}, "c": {"source": "extension", "settings": {"k": 1}}}}`,
		[]Config{{Name: "a", Command: "x", Args: []string{"1"}, Env: map[string]string{"K": "v"}}, {Name: "b", Command: "y"}}},
	{"opencode.json", `{"mcp": {"a": {"type": "local", "command": ["x", "1"], "environment": {"K": "{env:KEY}"}}, "b": {"type": "remote", "url": "http://127.0.0.1/", "oauth": false}}}`,
		[]Config{{Name: "a", Command: "x", Args: []string{"1"}, Env: map[string]string{"K": "k"}}, {Name: "b", URL: "http://127.0.0.1/"}}},
	{"User/settings.json", `{"editor.tabSize": 2, "mcp": {"inputs": [{"id": "p", "default": "d"}], "servers": {"a": {"command": "${input:p}"}}}}`,
		[]Config{{Name: "a", Command: "d"}}},
}

func TestEditorsFiles(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testenv.Check(t, err)
	testrepo.Files{"shop/.env": "# keys\nexport A='a b'\nB=b\n", "my tools/run": "", "work/src/here.py": ""}.Write(t, home)
	t.Chdir(filepath.Join(home, "work", "src"))
	t.Setenv("HOME", home)
	t.Setenv("KEY", "k")
	t.Setenv("URL", "")
	t.Setenv("MCP_INPUT_API_KEY", "typed")
	atHome := cmp.Comparer(func(a, b string) bool {
		return strings.ReplaceAll(a, home, "HOME") == strings.ReplaceAll(b, home, "HOME")
	})
	for _, file := range editorFiles {
		testrepo.Files{file.path: strings.ReplaceAll(file.text, "HOME", home)}.Write(t, home)
		got, err := LoadConfig(filepath.Join(home, file.path))
		if diff := cmp.Diff(file.want, got, atHome); err != nil || diff != "" {
			t.Error(file.path, err, diff)
		}
	}
}

func TestBadEnvFileIsNotQuoted(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, text := range []string{"KEY='hunter2", "A=1\nhunter2"} {
		testenv.Check(t, os.WriteFile("env", []byte(text), 0o600))
		if _, err := readText(t, `{"servers": {"s": {"command": "x", "envFile": "env"}}}`); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: error = %v", text, err)
		}
	}
}

func TestEnvFileIsTakenAsWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"A=pa$WORD": "pa$WORD", `A="$2b$10${X}"`: "$2b$10${X}", "A='$X'": "$X", "A=v # note": "v", "A= # optional": "", "A=#optional": "", "A=": "",
	} {
		testenv.Check(t, os.WriteFile("env", []byte(line+"\nB=b"), 0o600))
		got, err := readText(t, `{"servers": {"s": {"command": "x", "envFile": "env"}}}`)
		if err != nil || !cmp.Equal(got[0].Env, map[string]string{"A": want, "B": "b"}) {
			t.Errorf("%s gives %v, %v", line, got, err)
		}
	}
}

// However a value is spelt, and whatever it holds, it arrives unchanged.
func TestValuesSurviveAnySpelling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 300 {
		var value string
		for range 1 + random.IntN(5) {
			value += pick("a", " ", "é", `"`, `\`, "$", "${KEY}", "${input:x}", "~/", "}", "//", "\n", ":-")
		}
		t.Setenv("KEY", value)
		t.Setenv("MCP_INPUT_X", value)
		spelt, _ := json.Marshal(pick("${KEY}", "${env:KEY}", "${KEY:-no}", "${env:KEY:-no}", "${input:x}"))
		text := strings.ReplaceAll(pick(`{"command": "x", "args": [V], "env": {"K": V}}`, `{"command": ["x", V], "environment": {"K": V}}`,
			`{"command": {"path": "x", "args": [V,], /* */ "env": {"K": V}}}`), "V", string(spelt))
		text = `{"s": ` + text + `, "off": {"command": "${UNSET}", ` + pick(`"disabled": true`, `"enabled": false`) + "}}"
		keys := strings.Split(pick(serverKeys...), "/")
		for i := range keys {
			text = `{"` + keys[len(keys)-1-i] + `":` + pick("", " ", "\r\n") + text + "}"
		}
		got, err := readText(t, text)
		want := []Config{{Name: "s", Command: "x", Args: []string{value}, Env: map[string]string{"K": value}}}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(text, err, diff)
		}
	}
}
