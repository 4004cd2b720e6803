package external

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

const least = "version = 1\ncommand = 'run'\n"

func load(t *testing.T, text string, beside testrepo.Files) (bench.Scaffold, error) {
	t.Helper()
	dir := t.TempDir()
	beside.Write(t, dir)
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "a.toml"), []byte(text), 0o600))
	return Load(filepath.Join(dir, "a.toml"))
}

func TestABadFileIsNamedWithItsLineAndField(t *testing.T) {
	for text, want := range map[string]string{
		"":                                              "a.toml: version: this release reads",
		"version = 2\nfuture = true":                    "a.toml:1: version: this release reads",
		"version = 1":                                   "a.toml: command: want the shell command",
		"version = 1\ncommand = ['a']":                  "a.toml:2: command: want text",
		"version = 1\n\ncommand = 'a":                   "a.toml:3: ",
		least + "command = 'again'":                     "a.toml:3: ",
		least + "python = “3.10”":                       "a.toml:3: U+201C '“' stands where a plain",
		least + "comand = 'a'":                          "a.toml:3: comand: there is no such field",
		least + "packages = 'a'":                        "a.toml:3: packages: want a list",
		least + "packages = ['--index-url=x']":          `a.toml:3: packages: package "--index-url=x"`,
		least + "packages = ['a @ https://u:secret@h']": "packages: package number 1: want",
		least + "packages = ['a']\nomit = ['../b']":     "a.toml:4: omit: ",
		least + "python = 3.10":                         "a.toml:3: python: want text",
		least + "python = '>=3.10'":                     "a.toml:3: python: want the oldest",
		least + "idle_seconds = 0":                      "a.toml:3: idle_seconds: ",
		least + "[env]\nA = 1":                          "a.toml:3: env: want a table",
		least + "[env]\n'A=B' = 'c'":                    "a.toml:3: env: ",
		least + "[env]\nOPENAI_API_KEY = 'secret'":      "a.toml:3: env: OPENAI_API_KEY is set for the agent",
		least + "files = 'missing'":                     "missing is not a folder",
		least + "files = '.'":                           ".env may hold keys",
		least + strings.Repeat("#", maxFile):            "a.toml",
	} {
		_, err := load(t, text, testrepo.Files{".env": "KEY=secret"})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestAnAgentsFolderCannotHoldTheAnswers(t *testing.T) {
	dir := t.TempDir()
	testrepo.Files{"a.toml": least + "files = '.'", ".env.example": "KEY="}.Write(t, dir)
	s, err := Load(filepath.Join(dir, "a.toml"))
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Check(bench.Listing{Private: []string{dir + "2", filepath.Dir(dir)}}); err != nil {
		t.Error(err)
	}
	if err := s.Check(bench.Listing{Private: []string{filepath.Join(dir, "not-made-yet.db")}}); err == nil || !strings.Contains(err.Error(), "not-made-yet.db") {
		t.Errorf("with the results in its folder: %v", err)
	}
}

func TestTheVersionFollowsWhatTheAgentIs(t *testing.T) {
	version := func(text, program string) string {
		s, err := load(t, text, testrepo.Files{"src/run": program})
		testenv.Check(t, err)
		return s.Version
	}
	const text = "version = 1\nfiles = 'src'\ncommand = '''a\nb'''\n"
	first := version(text, "1")
	if saved := "\uFEFF# Mine.\r\n\r\n" + strings.ReplaceAll(text, "\n", "\r\n"); version(saved, "1") != first {
		t.Error("the way in which the file was saved has changed the version")
	}
	for _, other := range []string{version(text, "2"), version(strings.Replace(text, "b", "c", 1), "1"), version(text+"env.A = 'b'", "1")} {
		if other == first {
			t.Error("another agent has the same version")
		}
	}
}

func TestAFileReadsAsItWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		pieces, s := []string{"a", " ", "\n", `"`, "'''", `\`, "$X", "#", "é", "[env]", "="}, "x"
		for range random.IntN(8) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 200 {
		want := file{Version: 1, Command: text(), Packages: []string{"a==1"}, Omit: []string{text()}, Files: text(), Env: map[string]string{"A": text()}, IdleSeconds: 1}
		data, _ := toml.Marshal(want)
		got, err := parse("a.toml", data)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%s\n%v\n%s", data, err, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	if _, err := parse("mini-swe-agent.toml", miniSWEAgent); err != nil {
		f.Fatal(err)
	}
	f.Add(miniSWEAgent)
	f.Add([]byte(least))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := parse("a.toml", data)
		if err != nil && !strings.HasPrefix(err.Error(), "a.toml:") || err == nil && got.Command == "" {
			t.Errorf("got %+v and the error %v", got, err)
		}
	})
}
