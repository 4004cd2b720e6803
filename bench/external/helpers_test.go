//go:build linux

package external_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/external"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// answer7 solves the task of a trial.
const answer7 = `printf 7 >"$AGENT_ANSWER"`

// A trial is one attempt at the toy task "7", in a real sandbox. Only model is required.
type trial struct {
	model    provider.Provider
	scaffold bench.Scaffold
	settings bench.Settings
	opener   sandbox.Opener
	config   sandbox.Config
	prepare  func(*bench.Problem)
	grade    func(context.Context, bench.Submission) error
}

func (c trial) suite(t *testing.T) bench.Suite {
	if c.opener == nil {
		c.opener = rlimit.Options{}
	}
	return toy.Suite{Tasks: 8, OnGrade: c.grade, OnPrepare: func(p *bench.Problem) {
		box, err := c.opener.Open(t.Context(), c.config)
		if err != nil {
			t.Error(err)
			return
		}
		p.Sandbox, p.Close, p.Instructions = box, box.Close, "Call final_answer."
		if c.prepare != nil {
			c.prepare(p)
		}
	}}
}

func (c trial) run(t *testing.T) bench.Result {
	t.Helper()
	if c.scaffold.Solve == nil {
		c.scaffold = shellAgent(t)
	}
	// An error is in the result too.
	r, _ := toy.Trial{Suite: c.suite(t), Scaffold: c.scaffold, Provider: c.model}.Run(t.Context(), bench.Job{TaskID: "7", Model: "m", Settings: c.settings})
	return r
}

func shellAgent(t *testing.T) bench.Scaffold {
	t.Helper()
	s, err := external.Load("testdata/shell.toml")
	testenv.Check(t, err)
	return s
}

// agentOf loads an agent file of version 1, beside those files.
func agentOf(t *testing.T, text string, files testrepo.Files) bench.Scaffold {
	t.Helper()
	dir := t.TempDir()
	files.Write(t, dir)
	testrepo.Files{"a.toml": "version = 1\n" + text}.Write(t, dir)
	s, err := external.Load(filepath.Join(dir, "a.toml"))
	testenv.Check(t, err)
	return s
}

// commands returns a model that calls bash with each.
func commands(all ...string) *providertest.Script {
	script := providertest.New()
	for _, command := range all {
		script.Call("bash", map[string]string{"command": command})
	}
	return script
}

// expect checks a result's status and stop, and that its error holds those texts.
func expect(t *testing.T, r bench.Result, want string, inError ...string) {
	t.Helper()
	if got := strings.TrimSpace(string(r.Verdict.Status) + " " + string(r.Trajectory.Stop)); got != want {
		t.Fatalf("got %q, want %q; the error is %q, the reason %q and the solution %q", got, want, r.Error, r.Verdict.Reason, r.Solution)
	}
	testrepo.Contains(t, r.Error, inError...)
}
