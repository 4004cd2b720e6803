//go:build linux

package external_test

import (
	"context"
	"encoding/json"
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

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/anthropic"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/provider/responses"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func TestARunIsRecordedLikeOursAndReplays(t *testing.T) {
	t.Parallel()
	model := commands("printf hello; ls -A", answer7).Say("Done.")
	c := trial{model: model, settings: bench.Settings{Sampling: provider.Sampling{Temperature: new(0.25)}, Limits: agent.Limits{ReplyTokens: 500}}}
	r := c.run(t)
	expect(t, r, "resolved answer")
	run := r.Trajectory
	if !r.Claimed || len(r.Calls) != 3 || run.Requests != 3 || len(run.Steps) != 3 || r.Usage.Input == 0 || run.Usage.Input != r.Usage.Input {
		t.Fatalf("the result is %+v", r)
	}
	if got := run.Steps[0].Observation(); got != "hello" {
		t.Errorf("the first observation is %q, so the workspace is not empty", got)
	}
	last := model.Requests()[2]
	if *last.Sampling.Temperature != 0.25 || last.MaxTokens != 500 || strings.Contains(last.Messages[1].Text, "final_answer") {
		t.Errorf("the request is %+v", last)
	}
	want := append(last.Messages, provider.Message{Role: provider.RoleAssistant, Text: "Done."})
	want[5].Text = "(no output)"
	if diff := cmp.Diff(want, run.Messages()); diff != "" {
		t.Errorf("the trajectory is not the conversation:\n%s", diff)
	}

	again, err := bench.Replay(t.Context(), c.suite(t), shellAgent(t), r)
	if err != nil || len(again.Differences) > 0 {
		t.Errorf("the replay has the differences %+v and the error %v", again.Differences, err)
	}
	expect(t, again.Result, "resolved answer")
}

// The agent's model looks for the key wherever a sandbox could have been given it.
func TestNoKeyReachesTheSandbox(t *testing.T) {
	const key = "sk-ant-kept-on-the-host-0123456789"
	t.Setenv("ANTHROPIC_API_KEY", key)
	t.Setenv("OPENAI_API_KEY", key)
	check := func(t *testing.T, opener sandbox.Opener, config sandbox.Config) {
		look := `env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n'; find "$TMPDIR" "$HOME" . -type f -exec cat {} +`
		model := commands(look, answer7).Say("Done.")
		var keyed atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Api-Key") == key {
				keyed.Add(1)
			}
			providertest.Handler(model).ServeHTTP(w, r)
		}))
		defer server.Close()
		client, err := anthropic.New(anthropic.Config{Model: "ours", URL: server.URL, Keys: []string{key}})
		testenv.Check(t, err)
		var info sandbox.Info
		r := trial{model: client, opener: opener, config: config, prepare: func(p *bench.Problem) { info = p.Sandbox.Info() }}.run(t)
		expect(t, r, "resolved answer")
		seen := model.Requests()[1].Messages[3].Text
		testrepo.Contains(t, seen, "OPENAI_API_KEY=relay-", "Use the shell.")
		stored, _ := json.Marshal(r)
		if strings.Contains(seen+string(stored), key[3:20]) || strings.Contains(seen, server.URL) {
			t.Error("the sandbox has seen the key or the provider's address")
		}
		if keyed.Load() != 3 || r.Calls[0].Model != "ours" || !info.Contained {
			t.Errorf("%d requests had the key, the model was %q, and the sandbox is %+v", keyed.Load(), r.Calls[0].Model, info)
		}
	}
	testbox.Each(t, func(t *testing.T, b testbox.Box) { check(t, b.Opener, b.Config) })
	t.Run("landlock", func(t *testing.T) { check(t, landlock(t), sandbox.Config{}) })
}

func landlock(t *testing.T) sandbox.Opener {
	server, err := rlimit.NewServer(t.Context(), rlimit.Options{Isolation: rlimit.Landlock})
	if errors.Is(err, rlimit.ErrUnconfined) {
		testenv.Missing(t, "Landlock")
	}
	testenv.Check(t, err)
	t.Cleanup(func() { server.Close() })
	return server
}

// The server hands reasoning to the model again only if its seal comes back intact.
func TestSealedReasoningGoesBackToTheProvider(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]func(url string) (provider.Provider, error){
		"anthropic": func(url string) (provider.Provider, error) {
			return anthropic.New(anthropic.Config{Model: "m", URL: url})
		},
		"responses": func(url string) (provider.Provider, error) {
			return responses.New(responses.Config{Model: "m", URL: url})
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) {
				args, _ := json.Marshal(map[string]string{"command": answer7})
				return provider.Reply{Message: provider.Message{Reasoning: "It is seven.", Calls: []provider.Call{{ID: "c1", Name: "bash", Args: args}}}}, nil
			}).Say("Done.")
			server := httptest.NewServer(providertest.Handler(model))
			defer server.Close()
			client, err := connect(server.URL)
			testenv.Check(t, err)
			expect(t, trial{model: client}.run(t), "resolved answer")
			if got := model.Requests()[1].Messages[2].Reasoning; got != "It is seven." {
				t.Errorf("the model got back the reasoning %q", got)
			}
		})
	}
}

func TestLimitsBindAndTheWorkSoFarIsGraded(t *testing.T) {
	t.Parallel()
	for stop, limits := range map[agent.Stop]agent.Limits{
		agent.StopSteps: {Steps: 2}, agent.StopInputTokens: {InputTokens: 2010}, agent.StopOutputTokens: {OutputTokens: 200},
		agent.StopCost: {Dollars: 2}, agent.StopContext: {ContextTokens: 2000},
	} {
		t.Run(string(stop), func(t *testing.T) {
			script := commands(answer7, "seq 5000", "true")
			model := provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
				reply, err := script.Complete(ctx, req)
				reply.Usage = provider.Usage{Input: 1000, Output: 100, Dollars: new(1.0)}
				return reply, err
			})
			r := trial{model: model, settings: bench.Settings{Limits: limits}}.run(t)
			expect(t, r, "resolved "+string(stop))
			if r.Claimed || len(r.Calls) != 2 || !strings.HasSuffix(r.Trajectory.Steps[1].Output, "5000\n") {
				t.Errorf("claimed is %t after %d calls", r.Claimed, len(r.Calls))
			}
		})
	}
}

func TestAtTheDeadlineTheAgentIsStopped(t *testing.T) {
	t.Parallel()
	s := shellAgent(t)
	solve, pass := s.Solve, func(error) {}
	s.Solve = func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
		ctx, pass = context.WithCancelCause(ctx)
		return solve(ctx, a)
	}
	model := commands(answer7).Then(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
		defer pass(context.DeadlineExceeded)
		return commands(`sleep 30; printf 8 >"$AGENT_ANSWER"`).Complete(ctx, req)
	})
	expect(t, trial{model: model, scaffold: s}.run(t), "resolved time_limit")
}

func TestWhoseFaultAnEndIs(t *testing.T) {
	t.Parallel()
	fails := func(err error) provider.Func {
		return func(context.Context, provider.Request) (provider.Reply, error) { return provider.Reply{}, err }
	}
	post := func(path, key string) string {
		return `command = '''"$AGENT_DIR/bin/python" -c 'import sys, urllib.request as u
u.urlopen(u.Request(sys.argv[1], b"{}", {"X-Api-Key": sys.argv[2]}))' "$OPENAI_BASE_URL/` + path + `" "` + key + `" '''`
	}
	for name, c := range map[string]struct {
		file        string
		model       provider.Provider
		want, error string
	}{
		"outage":        {model: commands(answer7).Then(fails(provider.ErrTransient)), want: "error provider_error", error: "provider unavailable"},
		"overflow":      {model: commands("true").Then(fails(provider.ErrOverflow)), want: "failed context_limit", error: "context overflow"},
		"no answer":     {model: providertest.New("Seven."), want: "failed agent_exit", error: "has left no answer"},
		"not a file":    {model: commands(`mkfifo "$AGENT_ANSWER"`).Say("Done."), want: "failed agent_exit", error: "not a regular file"},
		"killed":        {model: commands(answer7 + "; kill -9 $PPID"), want: "resolved agent_exit", error: "status 137"},
		"no program":    {file: `command = "no-such-agent"`, want: "error invalid", error: "no-such-agent: not found"},
		"never asks":    {file: "command = '" + answer7 + "'", want: "error invalid", error: "ended before it asked its model"},
		"hangs":         {file: "command = 'sleep 30'\nidle_seconds = 1", want: "error invalid", error: "no request for 1s"},
		"other API":     {file: post("responses", "$OPENAI_API_KEY"), want: "error invalid", error: "/v1/responses is not served"},
		"bad request":   {file: post("chat/completions", "$OPENAI_API_KEY"), want: "error invalid", error: "has no messages"},
		"without token": {file: post("chat/completions", "other"), want: "error invalid", error: "401"},
		"new Python":    {file: "command = 'true'\npython = '3.99'", want: "error", error: "it needs Python 3.99 or later, and the sandbox has 3."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := trial{model: c.model}
			if c.file != "" {
				run.model, run.scaffold = providertest.New(), agentOf(t, c.file, nil)
			}
			expect(t, run.run(t), c.want, c.error)
		})
	}
}

func TestAFinalStateKeepsItsServersAndLosesTheAgent(t *testing.T) {
	t.Parallel()
	model := commands(`echo made >file; setsid sleep 60 >/dev/null 2>&1 & echo $! >pid`, "true")
	var seen sandbox.Result
	r := trial{
		model: model, settings: bench.Settings{Limits: agent.Limits{Steps: 1}},
		prepare: func(p *bench.Problem) { p.FinalState, p.Images = true, []provider.Image{testimage.New("a.png", 4, 4)} },
		grade: func(ctx context.Context, s bench.Submission) (err error) {
			seen, err = s.Sandbox.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", `kill -0 $(cat pid) && cat file && ls -A "$TMPDIR"`}})
			return err
		},
	}.run(t)
	expect(t, r, "failed step_limit")
	if prompt := r.Trajectory.Steps[0].Prompt; seen.Output != "made\n" || !strings.Contains(prompt, "images/1.png") {
		t.Errorf("the grader saw %+v, and the prompt was %q", seen, prompt)
	}
}

func TestTheProblemsCheckMayReplaceAnAnswer(t *testing.T) {
	t.Parallel()
	trim := func(p *bench.Problem) {
		p.Check = func(_ context.Context, v agent.Value) (agent.Value, error) {
			return agent.Text(strings.TrimSpace(v.String())), nil
		}
	}
	expect(t, trial{model: commands(`echo 7 >"$AGENT_ANSWER"`).Say("Done."), prepare: trim}.run(t), "resolved answer")
}

func TestHooksSeeTheRun(t *testing.T) {
	t.Parallel()
	var seen []string
	note := func(format string, args ...any) { seen = append(seen, fmt.Sprintf(format, args...)) }
	s := shellAgent(t)
	solve := s.Solve
	s.Solve = func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
		a.Runner.Hooks = agent.Hooks{
			BeforeRun: func(context.Context, agent.Task) (context.Context, error) { note("run"); return nil, nil },
			BeforeStep: func(_ context.Context, s agent.Step) (context.Context, error) {
				note("step %d", s.Number)
				return nil, nil
			},
			AfterRequest: func(context.Context, provider.Reply, error) { note("reply") },
			AfterStep:    func(_ context.Context, s agent.Step) error { note("%s %q", s.Outcome, s.Output); return nil },
			AfterRun:     func(_ context.Context, r agent.Result, _ error) { note("%s", r.Stop) },
		}
		return solve(ctx, a)
	}
	trial{model: commands(answer7 + "; echo hi").Say("Done."), scaffold: s}.run(t)
	if got, want := strings.Join(seen, ", "), `run, step 1, reply, ok "hi\n", step 2, reply, answered "", answer`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPackagesAreInstalledOnceAndApartFromTheTasks(t *testing.T) {
	testenv.Long(t)
	source, err := os.ReadFile("testdata/shell/agent.py")
	testenv.Check(t, err)
	const info = "tiny-1.0.dist-info/"
	wheel := testrepo.Files{
		"tiny/__init__.py": "def main():\n    import tiny.loop\n", "tiny/loop.py": string(source), "tiny/large/x": "",
		info + "METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n", info + "RECORD": "",
		info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info + "entry_points.txt": "[console_scripts]\ntiny = tiny:main\n",
	}
	testbox.Each(t, func(t *testing.T, b testbox.Box) {
		tree, wheels, cache := t.TempDir(), t.TempDir(), t.TempDir()
		wheel.Write(t, tree)
		testrepo.Shell(t, tree, "python3 -m zipfile -c "+wheels+"/tiny-1.0-py3-none-any.whl *")
		testrepo.Shell(t, wheels, "cp /usr/share/python-wheels/pip-*.whl .") // the test image has no pip
		t.Setenv("PIP_NO_INDEX", "1")
		t.Setenv("PIP_FIND_LINKS", wheels)
		t.Setenv("AGENTSMITH_CACHE", cache)
		s := agentOf(t, "packages = ['tiny']\nomit = ['tiny/large']\ncommand = '$AGENT_DIR/bin/tiny'", nil)
		for range 2 {
			model := commands(`python3 -c 'import tiny' 2>&1 | tail -n 1; command -v tiny; ls "$AGENT_DIR/packages/tiny" | grep large; ` + answer7).Say("Done.")
			r := trial{model: model, scaffold: s, opener: b.Opener, config: b.Config}.run(t)
			expect(t, r, "resolved answer")
			if got := r.Trajectory.Steps[0].Output; got != "ModuleNotFoundError: No module named 'tiny'\n" {
				t.Errorf("the task's commands see %q", got)
			}
			testenv.Check(t, errors.Join(os.RemoveAll(wheels), os.RemoveAll(filepath.Join(cache, "packages"))))
		}
	})
}
