package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A shop has tools whose effects it lists. A refund needs approval.
type shop struct {
	mu      sync.Mutex
	effects []string
	ids     []string
}

func (s *shop) runner(model provider.Provider, box sandbox.Executor) agent.Runner {
	tool := func(name string) agent.Tool {
		return agent.NewTool(name, "", func(ctx context.Context, in struct {
			What any `json:"what"`
		}) (map[string]any, error) {
			call, _ := agent.CallFrom(ctx)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.effects, s.ids = append(s.effects, fmt.Sprint(name, " ", in.What)), append(s.ids, call.ID)
			if in.What == "nobody" {
				return nil, errors.New("no such address")
			}
			return map[string]any{"n": len(s.effects)}, nil
		})
	}
	return agent.Runner{
		Provider: model, Executor: box, Native: box == nil,
		Tools: []agent.Tool{tool("mail"), tool("refund"), agent.Parallel(tool("mail_each")), agent.Parallel(tool("refund_each")), agent.ReadOnly(tool("look"))},
		Hooks: agent.Hooks{BeforeTool: func(_ context.Context, call agent.ToolCall) (context.Context, error) {
			if strings.HasPrefix(call.Name, "refund") {
				return nil, agent.Suspend("money")
			}
			return nil, nil
		}},
	}
}

func (s *shop) check(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, s.effects); diff != "" {
		t.Errorf("effects (-want +got):\n%s", diff)
	}
}

// stored returns result as another process reads it from a database that sorts keys.
func stored(t *testing.T, result agent.Result) *agent.Result {
	t.Helper()
	data, err := json.Marshal(result)
	testenv.Check(t, err)
	var plain any
	testenv.Check(t, json.Unmarshal(data, &plain))
	data, err = json.MarshalIndent(plain, "", "  ")
	testenv.Check(t, err)
	loaded := new(agent.Result)
	testenv.Check(t, json.Unmarshal(data, loaded))
	return loaded
}

// allow returns the task that resumes result with a yes for all that is pending.
func allow(t *testing.T, result agent.Result) agent.Task {
	task := agent.Task{Resume: stored(t, result)}
	for _, p := range result.Pending {
		task.Decisions = append(task.Decisions, agent.Decision{ID: p.ID, Allow: true})
	}
	return task
}

// calls is a reply with native calls, each written as "name what".
func calls(written ...string) provider.Func {
	return func(context.Context, provider.Request) (reply provider.Reply, _ error) {
		for i, each := range written {
			name, what, _ := strings.Cut(each, " ")
			reply.Message.Calls = append(reply.Message.Calls, provider.Call{ID: fmt.Sprint("c", i), Name: name, Args: json.RawMessage(`{"what": "` + what + `"}`)})
		}
		return reply, nil
	}
}

func answer(script *providertest.Script) *providertest.Script {
	return script.Call("final_answer", map[string]string{"answer": "done"})
}

// inEitherSandbox runs test with a function that gives the same sandbox again, and with
// one that gives a new one each time.
func inEitherSandbox(t *testing.T, test func(t *testing.T, next func() sandbox.Sandbox)) {
	t.Run("same", func(t *testing.T) {
		t.Parallel()
		box := open(t, sandbox.Config{})
		test(t, func() sandbox.Sandbox { return box })
	})
	t.Run("new", func(t *testing.T) {
		t.Parallel()
		test(t, func() sandbox.Sandbox { return open(t, sandbox.Config{}) })
	})
}

func TestNativeCallsAreResumedWithEachDecision(t *testing.T) {
	for want, d := range map[string]agent.Decision{
		`{"n":2}`: {Allow: true},
		"Error: refund was not allowed: the user declined": {},
		"Error: refund was not allowed: too much":          {Reason: "too much"},
		"by hand": {Result: agent.Text("by hand")},
	} {
		var s shop
		model := answer(providertest.New().Then(calls("mail a", "refund 5", "mail a")))
		first, err := s.runner(model, nil).Run(t.Context(), task)
		if !errors.Is(err, agent.ErrSuspended) || errors.Is(err, agent.ErrNoAnswer) || first.Stop != agent.StopSuspended || len(first.Pending) != 1 {
			t.Fatalf("%v, %+v", err, first)
		}
		if p := first.Pending[0]; p.Name != "refund" || p.Reason != "money" || !strings.Contains(string(p.Args), `"5"`) {
			t.Errorf("pending: %+v", p)
		}
		s.check(t, "mail a")
		d.ID = first.Pending[0].ID
		second := run(t, s.runner(model, nil), agent.Task{Resume: stored(t, first), Decisions: []agent.Decision{d}}, agent.StopAnswer)
		if d.Allow {
			s.check(t, "mail a", "refund 5", "mail a")
		} else {
			s.check(t, "mail a", "mail a")
		}
		if got := model.Requests()[1].Messages[4]; got.Text != want || got.CallID != "c1" {
			t.Errorf("the model read %+v, want %q", got, want)
		}
		if len(second.Steps) != 2 || second.Requests != 2 || second.State != nil || second.Pending != nil || s.ids[0] == s.ids[len(s.ids)-1] {
			t.Errorf("%+v; ids %v", second, s.ids)
		}
	}
}

func TestPythonGoesOnInTheMiddleOfAStep(t *testing.T) {
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		var s shop
		model := providertest.New(
			py("total = look('order')['n'] + 4\nopen('log', 'a').write('1')"),
			py("print('first')")+"\n"+py(`total *= 2
open('log', 'a').write('2')
try:
    mail('nobody')
except ToolError as e:
    print(e)
print('mailed', mail(total)['n'])
for part in 1, 2:
    try:
        refund(part)
    except BaseException:
        mail('caught')
mail(total)
print('end')`),
			py("final_answer([total, open('log').read()])"))
		result := run(t, s.runner(model, next()), task, agent.StopSuspended)
		s.check(t, "look order", "mail nobody", "mail 10")
		if step := result.Steps[1]; step.Outcome != agent.OutcomeSuspended || step.Output != "first\nno such address\nmailed 3" {
			t.Errorf("%+v", step)
		}
		result = run(t, s.runner(model, next()), allow(t, result), agent.StopSuspended)
		result = run(t, s.runner(model, next()), allow(t, result), agent.StopAnswer)
		s.check(t, "look order", "mail nobody", "mail 10", "refund 1", "refund 2", "mail 10")
		step := result.Steps[1]
		if strings.ReplaceAll(result.Answer.String(), " ", "") != `[10,"12"]` || step.Output != "first\nno such address\nmailed 3\nend" || len(step.Tools) != 5 || len(step.Notes) != 1 {
			t.Errorf("the answer is %s after %+v", result.Answer, step)
		}
	})
}

func TestThreadsAreResumed(t *testing.T) {
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		var s shop
		model := providertest.New(py(`from concurrent.futures import ThreadPoolExecutor
def serve(i):
    mail_each(i)
    if i % 3 == 0:
        refund_each(i)
    return mail(i) and i
with ThreadPoolExecutor(4) as pool:
    final_answer(sum(pool.map(serve, range(10))))`))
		result, err := s.runner(model, next()).Run(t.Context(), task)
		for errors.Is(err, agent.ErrSuspended) {
			task := allow(t, result)
			task.Decisions = task.Decisions[:1] // any others go on waiting
			result, err = s.runner(model, next()).Run(t.Context(), task)
		}
		slices.Sort(s.effects)
		if err != nil || result.Answer.String() != "45" || len(s.effects) != 24 || len(slices.Compact(s.effects)) != 24 {
			t.Errorf("%v, %s, %q; %+v", err, result.Answer, s.effects, result.Steps)
		}
	})
}

func TestDivergenceStopsTheStepBeforeANewEffect(t *testing.T) {
	// The sandboxes differ in an environment variable, as they might in a clock or a random number.
	for name, code := range map[string]string{
		"other arguments":   "mail('a')\nrefund(5 if old else 6)",
		"a call is missing": "if old: mail('a')\nrefund(5)",
		"another order":     "for f in [mail, look][::1 if old else -1]: f('a')\nrefund(5)",
		"one more call":     "mail('a')\ntry:\n    old or mail('b')\nexcept BaseException:\n    pass\nrefund(5)",
		"an early end":      "mail('a')\nassert old\nrefund(5)",
		"an early answer":   "mail('a')\nold or final_answer(1)\nrefund(5)",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var s shop
			model := providertest.New(py("import os\nold = 'OLD' in os.environ\n"+code+"\nmail('after')"), py("print(mail('a'), refund(5))"), py("mail('a')\nfinal_answer(1)"))
			first := run(t, s.runner(model, open(t, sandbox.Config{Env: []string{"OLD=1"}})), task, agent.StopSuspended)
			before := slices.Clone(s.effects)
			r := s.runner(model, open(t, sandbox.Config{}))
			r.Hooks.AfterStep = func(_ context.Context, step agent.Step) error {
				if step.Number == 1 {
					s.check(t, before...)
					contains(t, step.Observation(), "could not be resumed", `mail(what="a") -> {"n":1}`, `refund(what=5) has been approved, but not made`)
				}
				return nil
			}
			second := run(t, r, allow(t, first), agent.StopAnswer)
			// The model's second try repeats no mail and needs no second yes. Its third is a new mail.
			s.check(t, append(before, "refund 5", "mail a")...)
			contains(t, second.Steps[1].Observation(), "{'n': 1}", "It was not called again")
			if id := s.ids[len(before)]; id != first.Pending[0].ID {
				t.Errorf("the refund had the id %s, and was approved as %s", id, first.Pending[0].ID)
			}
		})
	}
}

func TestEarlierStepsAreNotRunAgainOnTheHostsFiles(t *testing.T) {
	var s shop
	config := sandbox.Config{Workspace: t.TempDir()}
	model := providertest.New(py("x = open('log', 'a').write('1')"), py("refund(5)\nprint('x' in dir())"), py("final_answer(1)"))
	first := run(t, s.runner(model, open(t, config)), task, agent.StopSuspended)
	second := run(t, s.runner(model, open(t, config)), allow(t, first), agent.StopAnswer)
	contains(t, second.Steps[1].Observation(), "False", "This is a new sandbox")
	if log, err := os.ReadFile(filepath.Join(config.Workspace, "log")); string(log) != "1" {
		t.Errorf("the log is %q, %v", log, err)
	}
	s.check(t, "refund 5")
}

func TestAnEarlierStepThatDivergesLeavesNoVariables(t *testing.T) {
	var s shop
	model := providertest.New(py("import os\nx = 1\nmail('OLD' in os.environ)\nx = 2"), py("refund(5)\nprint('x' in dir())"), py("final_answer(1)"))
	first := run(t, s.runner(model, open(t, sandbox.Config{Env: []string{"OLD=1"}})), task, agent.StopSuspended)
	second := run(t, s.runner(model, open(t, sandbox.Config{})), allow(t, first), agent.StopAnswer)
	contains(t, second.Steps[1].Observation(), "False", "This is a new sandbox")
	s.check(t, "mail true", "refund 5")
}

func TestResumingTwiceGivesTheSameIDs(t *testing.T) {
	var s shop
	first := run(t, s.runner(providertest.New().Then(calls("refund 5")), nil), task, agent.StopSuspended)
	task := allow(t, first)
	for _, mail := range []string{"mail a", "mail a", "mail b"} {
		run(t, s.runner(answer(providertest.New().Then(calls(mail))), nil), task, agent.StopAnswer)
	}
	other := run(t, s.runner(providertest.New().Then(calls("refund 5")), nil), agent.Task{Prompt: "Do it."}, agent.StopSuspended)
	refund, mail := first.Pending[0].ID, s.ids[1]
	if diff := cmp.Diff([]string{refund, mail, refund, mail, refund}, s.ids[:5]); diff != "" || s.ids[5] == mail || other.Pending[0].ID == refund {
		t.Errorf("%v\n%s", s.ids, diff)
	}
}

func TestAStepIsNotResumedTwiceInItsOwnSandbox(t *testing.T) {
	var s shop
	box := open(t, sandbox.Config{})
	first := run(t, s.runner(providertest.New(py("total = 1"), py("total *= 2\nrefund(5)\nmail(total)")), box), task, agent.StopSuspended)
	for range 2 {
		run(t, s.runner(providertest.New(py("final_answer(1)")), box), allow(t, first), agent.StopAnswer)
	}
	s.check(t, "refund 5", "mail 2")
}

func TestAnExecutorThatHidesItsInfoIsResumed(t *testing.T) {
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		var s shop
		model := providertest.New(py("mail('a')\nfinal_answer(refund(5)['n'])"))
		first := run(t, s.runner(model, struct{ sandbox.Executor }{next()}), task, agent.StopSuspended)
		run(t, s.runner(model, struct{ sandbox.Executor }{next()}), allow(t, first), agent.StopAnswer)
		s.check(t, "mail a", "refund 5")
	})
}

func TestAConversationGoesOnWithoutTheDecision(t *testing.T) {
	var s shop
	model := providertest.New(py("x = mail('a')\nrefund(5)\nmail('b')"), py("final_answer(x)"))
	r := s.runner(model, open(t, sandbox.Config{}))
	first := run(t, r, task, agent.StopSuspended)
	run(t, r, agent.Task{Prompt: "Never mind.", History: first.History()}, agent.StopAnswer)
	contains(t, last(model.Requests()[1]).Text, "a decision that never came", `mail(what="a")`, "Never mind.")
	s.check(t, "mail a")
}

func TestParallelCallsAreDecidedOneByOne(t *testing.T) {
	var s shop
	r := s.runner(answer(providertest.New().Then(calls("refund_each 1", "mail_each a", "refund_each 2", "mail b"))), nil)
	first := run(t, r, task, agent.StopSuspended)
	if again := run(t, r, agent.Task{Resume: &first}, agent.StopSuspended); len(first.Pending) != 2 || len(again.Pending) != 2 || again.Pending[1].ID != first.Pending[1].ID {
		t.Fatalf("%+v, and then %+v", first.Pending, again.Pending)
	}
	task := allow(t, first)
	task.Decisions = task.Decisions[1:]
	second := run(t, r, task, agent.StopSuspended)
	s.check(t, "mail_each a", "refund_each 2")
	run(t, r, allow(t, second), agent.StopAnswer)
	s.check(t, "mail_each a", "refund_each 2", "refund_each 1", "mail b")
}

func TestAToolSuspendsForItsResult(t *testing.T) {
	asked := 0
	ask := agent.NewTool("ask", "", func(context.Context, struct{}) (int, error) {
		asked++
		return 0, fmt.Errorf("asking: %w", agent.Suspend("How many?"))
	})
	r := agent.Runner{Provider: providertest.New(py("final_answer(ask() + 1)")), Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{ask}}
	_, first, err := agent.Ask[int](t.Context(), r, task)
	if !errors.Is(err, agent.ErrSuspended) || first.Pending[0].Reason != "How many?" {
		t.Fatal(err, first.Pending)
	}
	task := agent.Task{Resume: stored(t, first), Decisions: []agent.Decision{{ID: first.Pending[0].ID, Result: agent.Value("41")}}}
	if n, _, err := agent.Ask[int](t.Context(), r, task); n != 42 || err != nil || asked != 1 {
		t.Error(n, err, asked)
	}
}

func TestAWholeActionIsSuspended(t *testing.T) {
	for want, d := range map[string]agent.Decision{"ran": {Allow: true}, "not allowed: the user declined": {}, "instead": {Result: agent.Text("instead")}} {
		model := providertest.New(py("print('ran')"), py("final_answer(1)"))
		r := agent.Runner{Provider: model, Executor: open(t, sandbox.Config{})}
		r.Hooks.BeforeAction = func(_ context.Context, step agent.Step) error {
			if step.Number == 1 {
				return agent.Suspend("code")
			}
			return nil
		}
		first := run(t, r, task, agent.StopSuspended)
		if p := first.Pending[0]; p.Name != "action" || string(p.Args) != `{"source":"print('ran')"}` || first.Steps[0].Output != "" {
			t.Fatalf("%+v", first)
		}
		d.ID = first.Pending[0].ID
		second := run(t, r, agent.Task{Resume: stored(t, first), Decisions: []agent.Decision{d}}, agent.StopAnswer)
		contains(t, second.Steps[0].Observation(), want)
	}
}

func TestARunIsPausedBetweenSteps(t *testing.T) {
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		var s shop
		model := providertest.New(py("x = mail('a')['n']"), py("final_answer(x)"))
		r := s.runner(model, next())
		r.Hooks.BeforeStep = func(context.Context, agent.Step) (context.Context, error) { return nil, agent.Suspend("not yet") }
		result := run(t, r, task, agent.StopSuspended)
		for _, want := range []agent.Stop{agent.StopSuspended, agent.StopAnswer} {
			r = s.runner(model, next())
			r.Hooks.AfterStep = func(context.Context, agent.Step) error { return agent.Suspend("a pause") }
			result = run(t, r, agent.Task{Resume: stored(t, result)}, want)
		}
		if result.Answer.String() != "1" || result.Steps[0].Prompt != task.Prompt || result.Steps[1].Prompt != "" {
			t.Errorf("%+v", result)
		}
		s.check(t, "mail a")
	})
}

func TestLimitsCountOnAfterResuming(t *testing.T) {
	for want, limits := range map[agent.Stop]agent.Limits{agent.StopSteps: {Steps: 2}, agent.StopCost: {Dollars: 2}, agent.StopTime: {Time: time.Hour}} {
		var s shop
		r := s.runner(provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
			reply, err := calls(fmt.Sprint("refund ", len(req.Messages)))(ctx, req)
			reply.Usage = provider.Usage{Input: 5000, Output: 10, Dollars: new(1.0)}
			return reply, err
		}), nil)
		r.Limits = limits
		result := run(t, r, task, agent.StopSuspended)
		task := allow(t, run(t, r, allow(t, result), agent.StopSuspended))
		task.Resume.Duration = time.Hour
		if result := run(t, r, task, want); result.Requests != 2 || *result.Usage.Dollars != 2 {
			t.Errorf("%s: %+v", want, result.Usage)
		}
	}
}

func TestABadResumeLosesNothing(t *testing.T) {
	var s shop
	model := providertest.New(py("mail('a')\nfinal_answer(refund(5))"))
	good := s.runner(model, open(t, sandbox.Config{}))
	check := func(context.Context, agent.Value) (agent.Value, error) { return nil, nil }
	saved := run(t, good, agent.Task{Prompt: "Do it.", Check: check}, agent.StopSuspended)
	for want, spoil := range map[string]func(*agent.Runner, *agent.Task){
		`no pending call has the id "x"`: func(_ *agent.Runner, t *agent.Task) { t.Decisions[0].ID = "x" },
		"two decisions":                  func(_ *agent.Runner, t *agent.Task) { t.Decisions = append(t.Decisions, t.Decisions...) },
		"is not JSON":                    func(_ *agent.Runner, t *agent.Task) { t.Decisions[0].Result = agent.Value("ok") },
		"Task.Check":                     func(_ *agent.Runner, t *agent.Task) { t.Check = nil },
		"with an Executor":               func(r *agent.Runner, _ *agent.Task) { r.Executor = nil },
		`the tool "refund"`:              func(r *agent.Runner, _ *agent.Task) { r.Tools = nil },
	} {
		r, task := good, allow(t, saved)
		task.Check = check
		spoil(&r, &task)
		result, err := r.Run(t.Context(), task)
		if result.Stop != agent.StopInvalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %s, %v", want, result.Stop, err)
		}
		saved = result
	}
	last := allow(t, saved)
	last.Check = check
	ended := run(t, good, last, agent.StopAnswer)
	s.check(t, "mail a", "refund 5")

	for want, task := range map[string]agent.Task{
		"not a suspended run": {Resume: &ended},
		"no run to Resume":    {Prompt: "Do it.", Decisions: last.Decisions},
		"damaged":             {Resume: &agent.Result{State: json.RawMessage(`{"key": "k", "suspended": {"calls": [null]}}`)}},
	} {
		if _, err := good.Run(t.Context(), task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestAStepThatIsTooLargeToRecordIsNotSuspended(t *testing.T) {
	var s shop
	model := providertest.New(py("for _ in range(17): big()\nrefund(5)"), py("refund(5)"))
	r := s.runner(model, open(t, sandbox.Config{}))
	r.Tools = append(r.Tools, agent.NewTool("big", "", func(context.Context, struct{}) (string, error) { return strings.Repeat("x", 1<<20), nil }))
	result := run(t, r, task, agent.StopSuspended)
	contains(t, result.Steps[0].Output, "in a step of its own")
	if len(result.Steps) != 2 || len(result.State) > 2000 {
		t.Errorf("%d steps, and a state of %d bytes", len(result.Steps), len(result.State))
	}
	s.check(t)
}

func TestARunThatAToolOnlyPassesOnIsNotResumed(t *testing.T) {
	var s shop
	inner := agent.NewTool("inner", "", func(ctx context.Context, _ struct{}) (any, error) {
		_, err := s.runner(providertest.New().Then(calls("mail a", "refund 5")), nil).Run(ctx, task)
		return nil, err
	})
	run(t, agent.Runner{Provider: answer(providertest.New().Call("inner", nil)), Native: true, Tools: []agent.Tool{inner}}, task, agent.StopAnswer)
}

func FuzzResume(f *testing.F) {
	var s shop
	saved, _ := s.runner(providertest.New().Then(calls("mail a", "refund 5")), nil).Run(f.Context(), task)
	data, _ := json.Marshal(saved)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var result agent.Result
		if json.Unmarshal(data, &result) != nil {
			return
		}
		task := agent.Task{Resume: &result}
		for _, p := range result.Pending {
			task.Decisions = append(task.Decisions, agent.Decision{ID: p.ID, Allow: true})
		}
		if result, err := new(shop).runner(answer(providertest.New()), nil).Run(t.Context(), task); (err == nil) != (result.Stop == agent.StopAnswer) {
			t.Errorf("stop %q with %v", result.Stop, err)
		}
	})
}
