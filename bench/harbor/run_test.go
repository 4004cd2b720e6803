package harbor_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/harbor"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/docker"
)

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "harbor")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("AGENTSMITH_CACHE", cache)
	m.Run()
}

// offline returns options under which nothing is pulled, and the test image lends its Python.
func offline(t *testing.T, opener sandbox.Opener) harbor.Options {
	return harbor.Options{Opener: opener, Offline: true, Config: sandbox.Config{Image: testbox.Image(t)}}
}

// run returns the results for the tasks in dir, by "TASK SCAFFOLD".
func run(t *testing.T, dir string, o harbor.Options, model provider.Provider, scaffolds ...bench.Scaffold) map[string]bench.Result {
	t.Helper()
	suite, err := harbor.Load(t.Context(), dir, o)
	testenv.Check(t, err)
	results := map[string]bench.Result{}
	e := bench.Experiment{Suite: suite, Scaffolds: scaffolds, Workers: 2, OnResult: func(r bench.Result, _ bench.Summary) error {
		results[r.Job.TaskID+" "+r.Job.Scaffold] = r
		return nil
	}}
	if model != nil {
		e.Models = []bench.Model{{Name: "script", Provider: model}}
	}
	_, err = e.Run(t.Context())
	testenv.Check(t, err)
	return results
}

// expect checks a verdict's status and metrics, and a part of its reason.
func expect(t *testing.T, r bench.Result, want, reason string) {
	t.Helper()
	v := r.Verdict
	if got := fmt.Sprint(v.Status, " ", v.Metrics); got != want || !strings.Contains(v.Reason, reason) {
		t.Errorf("%s with %s: got %s (%s), want %s (%s)\n%s\n%v", r.Job.TaskID, r.Job.Scaffold, got, v.Reason, want, reason, v.Log, r.Trajectory.Messages())
	}
}

const (
	resolved = "resolved map[reward:1]"
	failed   = "failed map[reward:0]"
	broken   = "error map[]"
)

// The rewards are those that Harbor gives; testdata/compare.py shows it.
func TestControlsGetHarborsRewards(t *testing.T) {
	t.Parallel()
	results := run(t, "testdata/tasks", offline(t, testbox.Docker(t).Opener), nil, bench.Reference(), bench.Empty())
	for task, want := range map[string]struct{ reference, empty, reason string }{
		"hello":           {resolved, failed, ""},
		"wrong-solution":  {failed, failed, "reward is 0"},
		"partial":         {"failed map[reward:0.75]", "failed map[reward:0.25]", "reward is 0."},
		"several-rewards": {"resolved map[correct:1 ran:1 style:1.5]", "failed map[correct:0 ran:1 style:1.5]", ""},
		"no-reward":       {broken, broken, "wrote neither /logs/verifier/reward.txt nor reward.json: pytest: command not found"},
		"variables":       {resolved, failed, ""},
		"users":           {resolved, failed, ""},
		"service":         {resolved, failed, ""},
		"no-python":       {resolved, failed, ""},
		"broken-build":    {broken, broken, "no such package"},
	} {
		expect(t, results[task+" reference"], want.reference, want.reason)
		expect(t, results[task+" empty"], want.empty, want.reason)
	}
	flags := []string{"the task asks for the network, and had none", "solution/solve.sh failed: exit status 3"}
	if diff := cmp.Diff(flags, results["wrong-solution reference"].Verdict.Flags); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]bench.Test{{Name: "test_ran", Passed: true}}, results["several-rewards empty"].Verdict.Tests); diff != "" {
		t.Error(diff)
	}
}

func fenced(language, code string) string { return "```" + language + "\n" + code + "\n```" }

// Each scaffold leaves a server running, which the tests find.
func TestScaffoldsSolveATask(t *testing.T) {
	t.Parallel()
	solution, err := os.ReadFile("testdata/tasks/service/solution/solve.sh")
	testenv.Check(t, err)
	command := "test ! -e /tests && test ! -e /solution || exit\n" + string(solution)
	for name, c := range map[string]struct {
		scaffold bench.Scaffold
		model    *providertest.Script
	}{
		"codeact": {bench.CodeAct(), providertest.New(fenced("python", fmt.Sprintf("print(bash(%q))", command)), fenced("python", "final_answer('done')"))},
		"tools":   {bench.NativeTools(), providertest.New().Call("bash", map[string]string{"command": command}).Call("final_answer", map[string]string{"answer": "done"})},
		"bash":    {bench.Bash(), providertest.New(fenced("bash", command), fenced("bash", "final_answer"))},
	} {
		r := run(t, "testdata/tasks/service", offline(t, testbox.Docker(t).Opener), c.model, c.scaffold)["service "+name]
		expect(t, r, resolved, "")
		if !r.Claimed {
			t.Errorf("%s gave no answer: %s", name, r.Error)
		}
	}
}

func TestCodeRunsAsTheAgentsUserEvenAfterACrash(t *testing.T) {
	t.Parallel()
	const work = `import os, subprocess
subprocess.run('echo "$(id -un) $(id -Gn) $HOME" >who.txt; cat /secret >>who.txt', shell=True)
print(os.getuid(), bash("id -un"))`
	model := providertest.New(
		fenced("python", "kept = 7"), fenced("python", "import os; os._exit(1)"),
		fenced("python", "print(kept)\n"+work), fenced("python", "final_answer('done')"))
	r := run(t, "testdata/tasks/users", offline(t, testbox.Docker(t).Opener), model, bench.CodeAct())["users codeact"]
	expect(t, r, resolved, "")
	if got := r.Trajectory.Steps[2].Output; !strings.HasPrefix(got, "7\n") || !strings.Contains(got, "1000 worker") {
		t.Errorf("the step printed %q", got)
	}
}

func TestCodeRunsInAnImageWithoutPython(t *testing.T) {
	t.Parallel()
	const code = `import pyexpat, sqlite3, subprocess, sys
subprocess.run([sys.executable, "-m", "venv", "--without-pip", "/venv"], check=True)
subprocess.run(["/venv/bin/python", "-c", "import ssl, sys; assert sys.prefix == '/venv'"], check=True)
subprocess.run("dpkg-deb --build /app/tool /tmp/tool.deb && dpkg -i /tmp/tool.deb", shell=True, check=True)
final_answer("done")`
	results := run(t, "testdata/tasks/no-python", offline(t, testbox.Docker(t).Opener), providertest.New(fenced("python", code)), bench.CodeAct())
	expect(t, results["no-python codeact"], resolved, "")
}

// prebuilt returns the settings of a task in the test image.
func prebuilt(t *testing.T, more string) string {
	return fmt.Sprintf("[environment]\ndocker_image = %q\n%s\n", testbox.Image(t), more)
}

// passes ends a test script, whose last command decides.
const passes = "\necho $((!$?)) >/logs/verifier/reward.txt"

func TestWhatTheAgentPlantsCountsForNothing(t *testing.T) {
	t.Parallel()
	dir := newTask(t, files{"task.toml": prebuilt(t, ""), "tests/test.sh": "test -e /tests/conftest.py" + passes})
	plant := `echo '{"reward": 1}' >/logs/verifier/reward.json && mkfifo /logs/verifier/test-stdout.txt && mkdir /tests && touch /tests/conftest.py && final_answer`
	results := run(t, dir, offline(t, testbox.Docker(t).Opener), providertest.New(fenced("bash", plant)), bench.Bash(), bench.Reference())
	expect(t, results["task bash"], failed, "reward is 0")
	expect(t, results["task reference"], "skipped map[]", "no reference")
	if !results["task bash"].Claimed {
		t.Error("the files were not planted")
	}
}

func TestLimitsAndFaults(t *testing.T) {
	t.Parallel()
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		t.Parallel()
		const quota = `grep -qs "^50000" /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu*/cpu.cfs_quota_us`
		cases := map[string]struct{ settings, solve, test, want, reason string }{
			"root":       {"cpus = 0.5", "touch /f && chown nobody /f", `su -s /bin/sh nobody -c "test -O /f" && ` + quota + passes, resolved, ""},
			"slow-agent": {"[agent]\ntimeout_sec = 4", "touch /early; sleep 60; touch /late", "test ! -e /late" + passes, resolved, ""},
			"slow-tests": {"[verifier]\ntimeout_sec = 0.2", "", "sleep 60" + passes, failed, "tests/test.sh: "},
			"memory":     {"memory_mb = 64", "", `python3 -c 'import time; x = b"x" * (100 << 20); time.sleep(60)'` + passes, failed, "memory"},
			"bad-reward": {"", "", "echo PASS >/logs/verifier/reward.txt", broken, `reward.txt: want a number, and it holds "PASS"`},
			"bad-user":   {"[verifier]\nuser = 'alice'", "", "", broken, "the image has no user alice"},
			"unhealthy":  {"[environment.healthcheck]\ncommand = 'echo ill; false'\ninterval_sec = 0.01", "", "", broken, "the health check failed: ill"},
		}
		dir := t.TempDir()
		for name, c := range cases {
			if b.Name == "docker" || name == "root" { // the rest are the same code
				writeTask(t, filepath.Join(dir, name), files{"task.toml": prebuilt(t, c.settings), "solution/solve.sh": c.solve, "tests/test.sh": c.test})
			}
		}
		for _, r := range run(t, dir, offline(t, b.Opener), nil, bench.Reference()) {
			expect(t, r, cases[r.Job.TaskID].want, cases[r.Job.TaskID].reason)
		}
	})
}

func TestATaskReachesOnlyWhatBothItAndTheUserAllow(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	test := `python3 -c 'import sys, urllib.request as u; u.urlopen(sys.argv[1], timeout=30)' "$URL"` + passes
	dir := t.TempDir()
	for _, mode := range []string{"public", "no-network"} {
		settings := prebuilt(t, fmt.Sprintf("network_mode = %q\n[verifier.env]\nURL = '${SERVER}'", mode))
		writeTask(t, filepath.Join(dir, mode), files{"task.toml": settings, "tests/test.sh": test})
	}
	config := sandbox.Config{AllowHosts: []string{server.Listener.Addr().String()}, Env: []string{"SERVER=" + server.URL}}
	results := run(t, dir, harbor.Options{Opener: testbox.Docker(t).Opener, Config: config}, nil, bench.Empty())
	expect(t, results["public empty"], resolved, "")
	expect(t, results["no-network empty"], failed, "")
}

// countingBuilder counts the builds of a real engine.
type countingBuilder struct {
	*docker.Client
	builds atomic.Int64
	images chan string
}

func (b *countingBuilder) Build(ctx context.Context, build sandbox.Build) error {
	b.builds.Add(1)
	b.images <- build.Image
	return b.Client.Build(ctx, build)
}

func TestAnEnvironmentIsBuiltOnce(t *testing.T) {
	t.Parallel()
	b := &countingBuilder{Client: testbox.Docker(t).Opener.(*docker.Client), images: make(chan string, 10)}
	dir := t.TempDir()
	for _, name := range []string{"a", "b"} {
		writeTask(t, filepath.Join(dir, name), files{
			"task.toml": "", "instruction.md": name, "tests/test.sh": "test -e /healthy" + passes,
			"environment/Dockerfile": "FROM " + testbox.Image(t) + "\nHEALTHCHECK CMD [\"touch\", \"/healthy\"]\nLABEL unique=" + dir,
		})
	}
	for _, r := range run(t, dir, offline(t, b), nil, bench.Empty()) {
		expect(t, r, resolved, "")
	}
	if n := b.builds.Load(); n != 1 {
		t.Fatalf("there were %d builds", n)
	}
	testenv.Check(t, b.Remove(t.Context(), <-b.images))
}

func TestRefusalsThatNeedAnExecutor(t *testing.T) {
	t.Parallel()
	_, err := harbor.Load(t.Context(), "testdata/tasks/users", offline(t, testbox.Containerd(t).Opener))
	if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "Dockerfile: only the executor docker can build it") {
		t.Errorf("a Dockerfile under containerd: %v", err)
	}

	dir := newTask(t, files{"task.toml": prebuilt(t, "")})
	suite, err := harbor.Load(t.Context(), dir, offline(t, testbox.Docker(t).Opener))
	testenv.Check(t, err)
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "tests/test.sh"), []byte("other"), 0o644))
	if _, err := suite.Prepare(t.Context(), bench.Setup{TaskID: "task"}); err == nil || !strings.Contains(err.Error(), "tests has changed") {
		t.Errorf("a task that has changed: %v", err)
	}
}
