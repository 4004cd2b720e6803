package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

func TestAConversationGoesOnWithoutTheDecision(t *testing.T) {
	var s shop
	model := providertest.New(py("x = mail('a')\nrefund(5)\nmail('b')"), py("final_answer(x)"))
	r := s.runner(model, open(t, sandbox.Config{}))
	first := run(t, r, task, agent.StopSuspended)
	run(t, r, agent.Task{Prompt: "Never mind.", History: first.History()}, agent.StopAnswer)
	contains(t, last(model.Requests()[1]).Text, "did not finish", `mail(what="a")`, "Never mind.")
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

func TestAnApprovedActionRunsBetweenItsHooks(t *testing.T) {
	var s shop
	r := s.runner(providertest.New().Then(calls("mail a")), nil)
	r.Hooks.BeforeAction = func(context.Context, agent.Step) error { return agent.Suspend("look") }
	first := run(t, r, task, agent.StopSuspended)
	var after []agent.Outcome
	r.Hooks.BeforeAction = func(context.Context, agent.Step) error { return agent.Abort(errors.New("the account is closed")) }
	r.Hooks.AfterAction = func(_ context.Context, step agent.Step) { after = append(after, step.Outcome) }
	run(t, r, allow(t, first), agent.StopAborted)
	s.check(t)
	if !slices.Equal(after, []agent.Outcome{agent.OutcomeFailed}) {
		t.Errorf("AfterAction saw %v", after)
	}
}

func TestWhoeverDecidesReadsEveryReason(t *testing.T) {
	r := new(shop).runner(providertest.New().Then(calls("refund 5")), nil)
	r.Hooks = agent.JoinHooks(r.Hooks, agent.Hooks{}, agent.Hooks{BeforeTool: func(context.Context, agent.ToolCall) (context.Context, error) {
		return nil, agent.Suspend("a new customer")
	}})
	if reason := run(t, r, task, agent.StopSuspended).Pending[0].Reason; reason != "money; a new customer" {
		t.Errorf("the reason is %q", reason)
	}
}

func TestARunIsPausedBetweenSteps(t *testing.T) {
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		var s shop
		model := providertest.New(py("x = mail('a')['n']"), py("final_answer(x)"))
		r := s.runner(model, next())
		r.Hooks.BeforeStep = func(context.Context, agent.Step) (context.Context, error) { return nil, agent.Suspend("not yet") }
		task := agent.Task{Prompt: "Do it.", Instructions: "Refund no more than 50.", Example: "Look before you refund."}
		result := run(t, r, task, agent.StopSuspended)
		for _, want := range []agent.Stop{agent.StopSuspended, agent.StopAnswer} {
			r = s.runner(model, next())
			r.Hooks.AfterStep = func(context.Context, agent.Step) error { return agent.Suspend("a pause") }
			result = run(t, r, agent.Task{Resume: stored(t, result)}, want)
		}
		if result.Answer.String() != "1" || result.Steps[0].Prompt != task.Prompt || result.Steps[1].Prompt != "" {
			t.Errorf("%+v", result)
		}
		contains(t, result.System, task.Instructions, task.Example)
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
		"another Prompt":                 func(_ *agent.Runner, t *agent.Task) { t.Prompt = "Any news?" },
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
	last.Prompt, last.Check = "Do it.", check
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
