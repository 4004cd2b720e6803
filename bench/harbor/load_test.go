package harbor_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/harbor"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
)

// files are a task's, by their paths. The text absent leaves one out, and one that
// starts with "-> " is a link.
type files map[string]string

const (
	absent = "(absent)"
	// sound are the settings of a task that needs nothing.
	sound = "[environment]\ndocker_image = 'x'\nnetwork_mode = 'no-network'\n"
	// image are those of one that asks for the network.
	image = "[environment]\ndocker_image = 'x'\n"
)

func writeTask(t *testing.T, dir string, own files) {
	t.Helper()
	all := files{"task.toml": sound, "instruction.md": "Do it.", "tests/test.sh": "true"}
	maps.Copy(all, own)
	for name, text := range all {
		path := filepath.Join(dir, name)
		testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, link := strings.CutPrefix(text, "-> "); link {
			testenv.Check(t, os.Symlink(target, path))
		} else if text != absent {
			testenv.Check(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
}

// newTask returns the folder of a task whose id is "task".
func newTask(t *testing.T, own files) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "task")
	writeTask(t, dir, own)
	return dir
}

func TestBadTasksAreNamed(t *testing.T) {
	outside := filepath.Join(newTask(t, nil), "instruction.md")
	for want, own := range map[string]files{
		"task/task.toml: there is no such file":                           {"task.toml": absent},
		"task/instruction.md: there is no such file":                      {"instruction.md": absent},
		"task/instruction.md: it is empty":                                {"instruction.md": "# canary 1234\n\n"},
		"task/tests/test.sh: there is no such file":                       {"tests/test.sh": absent},
		"task/tests/test.sh: a shell cannot run it":                       {"tests/test.sh": "#!/bin/sh\r\ntrue\r\n"},
		"task/solution/solve.sh: a shell cannot run it":                   {"solution/solve.sh": "\uFEFF#!/bin/sh\n"},
		"task/environment/Dockerfile: there is no such file":              {"task.toml": ""},
		"task: the link instruction.md leads out":                         {"instruction.md": "-> " + outside},
		"task: the link tests/up leads out":                               {"tests/up": "-> ../.."},
		"task: the link environment leads out":                            {"environment": "-> " + filepath.Dir(outside)},
		"environment/Dockerfile: path escapes":                            {"task.toml": "", "environment/Dockerfile": "-> " + outside},
		"task.toml:4: ":                                                   {"task.toml": sound + "cpus = = 1"},
		"task.toml:4: U+00A0 stands where a plain":                        {"task.toml": sound + "cpus =\u00a01"},
		"task.toml:4: environment.cpus: it cannot be of the type string":  {"task.toml": sound + "cpus = 'two'"},
		"task.toml:5: agent.timeout_sec: want a number":                   {"task.toml": sound + "[agent]\ntimeout_sec = nan"},
		"task.toml:4: environment.memory: want a size":                    {"task.toml": sound + "memory = '2GB'"},
		"task.toml:4: environment.memory: it differs":                     {"task.toml": sound + "memory = '2G'\nmemory_mb = 1"},
		"task.toml:4: environment.workdir: want an absolute":              {"task.toml": sound + "workdir = 'app'"},
		"task.toml:3: environment.network_mode: want":                     {"task.toml": image + "network_mode = 'none'"},
		"task.toml:3: environment.allowed_hosts: it needs":                {"task.toml": image + "allowed_hosts = ['a.example']"},
		"task.toml:5: agent.user: want a name":                            {"task.toml": sound + "[agent]\nuser = true"},
		"task.toml:4: environment.healthcheck: it has no command":         {"task.toml": sound + "[environment.healthcheck]"},
		`task.toml:4: verifier.env: "a=b" cannot be a variable`:           {"task.toml": sound + "[verifier.env]\n'a=b' = 'c'"},
		"task.toml:5: verifier.env.N: it cannot be of the type integer":   {"task.toml": sound + "[verifier.env]\nN = 1"},
		"task.toml:5: verifier.environment_mode: want \"shared\" or \"se": {"task.toml": sound + "[verifier]\nenvironment_mode = 'x'"},
	} {
		_, err := harbor.Load(t.Context(), filepath.Dir(newTask(t, own)), harbor.Options{OnRefused: func(error) {}})
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, dir := range []string{"", t.TempDir(), outside, "testdata/missing"} {
		if _, err := harbor.Load(t.Context(), dir, harbor.Options{}); err == nil || !strings.Contains(err.Error(), dir) {
			t.Errorf("%q: %v", dir, err)
		}
	}
}

func TestWhatCannotRunIsRefusedByName(t *testing.T) {
	t.Setenv("SECRET", "of the host")
	const list = image + "network_mode = 'allowlist'\nallowed_hosts = "
	network := sandbox.Config{Network: true}
	for _, c := range []struct {
		want    string
		own     files
		refused sandbox.Config
		allowed *sandbox.Config
	}{
		{want: "docker-compose.yaml: several containers", own: files{"environment/docker-compose.yaml": ""}},
		{want: "trajectory.json: earlier conversations", own: files{"trajectory.json": "{}"}},
		{want: ".harborignore: lists of files", own: files{"tests/.harborignore": "x"}},
		{want: ":4: steps: tasks of several steps", own: files{"task.toml": sound + "[[steps]]\nname = 'a'", "instruction.md": absent}},
		{want: ":4: environment.os: Windows", own: files{"task.toml": sound + "os = 'Windows'", "tests/test.sh": absent}},
		{want: ":4: environment.gpus: GPUs", own: files{"task.toml": sound + "gpus = 1"}},
		{want: ":4: environment.tpu: TPUs", own: files{"task.toml": sound + "tpu = {type = 'v4'}"}},
		{want: ":4: environment.mcp_servers", own: files{"task.toml": sound + "[[environment.mcp_servers]]\nname = 'a'"}},
		{want: ":4: environment.skills_dir", own: files{"task.toml": sound + "skills_dir = '/s'"}},
		{want: ":4: verifier.environment: tests in a container", own: files{"task.toml": sound + "[verifier.environment]\ncpus = 1", "tests/test.sh": absent}},
		{want: ":5: verifier.environment_mode", own: files{"task.toml": sound + "[verifier]\nenvironment_mode = 'separate'"}},
		{want: ":4: verifier.collect", own: files{"task.toml": sound + "[[verifier.collect]]\ncommand = 'x'"}},
		{want: ":5: verifier.network_mode: a network that differs", own: files{"task.toml": sound + "[verifier]\nnetwork_mode = 'public'"}, refused: network},
		{want: ":4: environment.allowed_hosts: ranges", own: files{"task.toml": list + "['192.0.2.0/24']"}, refused: network},
		{"environment.network_mode: the task asks for the network", files{"task.toml": image}, sandbox.Config{}, &network},
		{"asks for a.example", files{"task.toml": list + "['A.example.']"}, sandbox.Config{AllowHosts: []string{"b.example"}}, &network},
		{`"127.0.0.1" is no public name`, files{"task.toml": list + "['127.0.0.1']"}, network, &sandbox.Config{AllowHosts: []string{"127.0.0.1"}}},
		{":5: verifier.env.KEY: a task does not read the host's", files{"task.toml": sound + "[verifier.env]\nKEY = '${SECRET}'"}, network, &sandbox.Config{Env: []string{"SECRET="}}},
		{"Dockerfile:2: ADD of a URL", files{"task.toml": "[environment]\nallow_internet = false", "environment/Dockerfile": "FROM x\nadd \\\n https://a.example/f /f"}, sandbox.Config{}, &network},
	} {
		dir := newTask(t, c.own)
		_, err := harbor.Load(t.Context(), dir, harbor.Options{Config: c.refused})
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
		if c.allowed != nil {
			if _, err := harbor.Load(t.Context(), dir, harbor.Options{Config: *c.allowed}); err != nil {
				t.Errorf("with %+v: %v", *c.allowed, err)
			}
		}
	}
}

func TestTasksThatLieDeeperAreNotPassedOver(t *testing.T) {
	dir := filepath.Dir(newTask(t, nil))
	writeTask(t, filepath.Join(dir, "hard", "sql", "one"), nil)
	if _, err := harbor.Load(t.Context(), dir, harbor.Options{}); err == nil || !strings.Contains(err.Error(), "hard: the tasks in it lie too deep") {
		t.Errorf("beside a task: %v", err)
	}
	if _, err := harbor.Load(t.Context(), filepath.Join(dir, "hard"), harbor.Options{}); err == nil || !strings.Contains(err.Error(), "sql: the tasks in it lie too deep") {
		t.Errorf("with no other task: %v", err)
	}
}

func TestTheOtherTasksRunIfTheCallerHearsOfRefusals(t *testing.T) {
	dir := filepath.Dir(newTask(t, nil))
	writeTask(t, filepath.Join(dir, "gpu"), files{"task.toml": sound + "gpus = 1"})
	testenv.Check(t, os.Mkdir(filepath.Join(dir, "docs"), 0o755))
	if _, err := harbor.Load(t.Context(), dir, harbor.Options{}); err == nil || !strings.Contains(err.Error(), "1 of 2 tasks") {
		t.Errorf("without OnRefused: %v", err)
	}
	var heard []error
	suite, err := harbor.Load(t.Context(), dir, harbor.Options{OnRefused: func(err error) { heard = append(heard, err) }})
	testenv.Check(t, err)
	listing, _ := suite.List(t.Context(), bench.Query{})
	if len(heard) != 1 || len(listing.Tasks) != 1 || listing.Tasks[0].ID != "task" {
		t.Errorf("heard %v, and listed %v", heard, listing.Tasks)
	}
	if _, err := suite.Prepare(t.Context(), bench.Setup{TaskID: "gpu"}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("preparing the refused task: %v", err)
	}
	if _, err := suite.Grade(t.Context(), bench.Submission{TaskID: "task"}); err == nil || !strings.Contains(err.Error(), "done elsewhere") {
		t.Errorf("grading without a sandbox: %v", err)
	}
}

func TestTheHashCoversTheFolder(t *testing.T) {
	hash := func(own files) string {
		suite, err := harbor.Load(t.Context(), newTask(t, own), harbor.Options{})
		testenv.Check(t, err)
		listing, _ := suite.List(t.Context(), bench.Query{})
		return listing.Tasks[0].Hash
	}
	plain := hash(nil)
	if hash(files{".git/HEAD": "x", "experiments.db-wal": "x"}) != plain {
		t.Error("the hash depends on the folder's place, its history or the results")
	}
	seen := map[string]bool{plain: true}
	for _, own := range []files{
		{"task.toml": "\uFEFF" + strings.ReplaceAll(sound, "\n", "\r\n") + "unknown = 1"}, {"instruction.md": "Other."}, {"tests/test.sh": "false"},
		{"tests/a/b.db": ""}, {"solution/solve.sh": ""}, {"environment/link": "-> /a"}, {"environment/link": "-> /b"},
	} {
		h := hash(own)
		if seen[h] {
			t.Errorf("%v leaves the hash as it was", own)
		}
		seen[h] = true
	}
}
