package agent_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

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
					contains(t, step.Observation(), "could not be resumed", `mail(what="a") -> {"n":1}`, `refund(what=5) has been approved, but has not finished`)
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

func TestMoreThreadsThanSlotsAreResumed(t *testing.T) {
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		var s shop
		model := providertest.New(py(`from concurrent.futures import ThreadPoolExecutor
def serve(i):
    mail_each(i)
    if i == 40: refund_each(i)
    mail_each(-i-1)
    return 1
with ThreadPoolExecutor(60) as pool:
    final_answer(sum(pool.map(serve, range(100))))`))
		first := run(t, s.runner(model, next()), task, agent.StopSuspended)
		res, err := s.runner(model, next()).Run(t.Context(), allow(t, first))
		if err != nil || len(s.effects) != 201 {
			t.Errorf("%v %d %.300q", err, len(s.effects), res.Steps[0].Notes)
		}
	})
}

func TestAnEarlierStepMustPrintWhatItDid(t *testing.T) {
	for code, kept := range map[string]string{"print(uuid.uuid4())": "False", "print(object())\n1 / 0": "True"} {
		var s shop
		model := providertest.New(py("import uuid\n"+code), py("refund(5)\nprint('uuid' in dir())"), py("final_answer(1)"))
		old := open(t, sandbox.Config{})
		_, err := old.Exec(t.Context(), sandbox.Code{Source: "'which moves the numbers in tracebacks'"})
		testenv.Check(t, err)
		first := run(t, s.runner(model, old), task, agent.StopSuspended)
		if second := run(t, s.runner(model, open(t, sandbox.Config{})), allow(t, first), agent.StopAnswer); second.Steps[1].Output != kept {
			t.Errorf("%q: %+v", code, second.Steps[1])
		}
	}
}

func TestBlocksThatNeverRanAreNotReplayed(t *testing.T) {
	var s shop
	model := providertest.New(py("x = 1\nfinal_answer(0)")+"\n"+py("x = 2"), py("refund(5)\nmail(x)\nfinal_answer(1)"))
	check := func(_ context.Context, answer agent.Value) (agent.Value, error) {
		if answer.String() == "0" {
			return nil, errors.New("too early")
		}
		return nil, nil
	}
	resumed := allow(t, run(t, s.runner(model, open(t, sandbox.Config{})), agent.Task{Prompt: "Do it.", Check: check}, agent.StopSuspended))
	resumed.Check = check
	run(t, s.runner(model, open(t, sandbox.Config{})), resumed, agent.StopAnswer)
	s.check(t, "refund 5", "mail 1")
}

func TestAnOldYesDoesNotEndALaterWait(t *testing.T) {
	var s shop
	box := open(t, sandbox.Config{})
	first := run(t, s.runner(providertest.New(py("refund(5)\nmail('a')\nrefund(5)\nmail('b')")), box), task, agent.StopSuspended)
	run(t, s.runner(providertest.New(), box), allow(t, first), agent.StopSuspended)
	run(t, s.runner(providertest.New(py("final_answer(1)")), box), allow(t, first), agent.StopAnswer)
	s.check(t, "refund 5", "mail a")
}

func TestASubAgentGoesOnAfterAStepThatWasTooLarge(t *testing.T) {
	var s shop
	sub := s.runner(answer(providertest.New().Then(calls("mail a", "refund 5"))), nil)
	big := agent.NewTool("big", "", func(context.Context, struct{}) (string, error) { return strings.Repeat("x", 1<<20), nil })
	model := providertest.New(py("for _ in range(17): big()\nsub('go')"), py("final_answer(sub('go'))"))
	r := agent.Runner{Provider: model, Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{agent.AsTool("sub", "", sub), big}}
	run(t, r, allow(t, run(t, r, task, agent.StopSuspended)), agent.StopAnswer)
	s.check(t, "mail a", "refund 5")
}

func TestAStopOnTheWayToTheCallCostsNoApproval(t *testing.T) {
	for name, runner := range map[string]func(*shop) agent.Runner{
		"native": func(s *shop) agent.Runner { return s.runner(answer(providertest.New().Then(calls("refund 5"))), nil) },
		"an action": func(s *shop) agent.Runner {
			r := s.runner(answer(providertest.New().Then(calls("refund 5"))), nil)
			r.Hooks.BeforeTool = nil
			r.Hooks.BeforeAction = func(_ context.Context, step agent.Step) error {
				if step.Number == 1 {
					return agent.Suspend("look")
				}
				return nil
			}
			return r
		},
		"sub-agent": func(s *shop) agent.Runner {
			return withHelper(answer(delegate(providertest.New())), s.runner(answer(providertest.New().Then(calls("refund 5"))), nil))
		},
		"python": func(s *shop) agent.Runner {
			return s.runner(providertest.New(py("refund(5)"), py("refund(5)\nfinal_answer(1)")), open(t, sandbox.Config{}))
		},
	} {
		var s shop
		r := runner(&s)
		resumed := allow(t, run(t, r, task, agent.StopSuspended))
		r.Hooks.AfterRun = func(_ context.Context, result agent.Result, _ error) { resumed.Resume = &result }
		for e := range r.Events(t.Context(), resumed) {
			if e.Kind == agent.EventCall && e.Call.Name == "refund" {
				break
			}
		}
		s.check(t)
		if _, err := r.Run(t.Context(), resumed); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		s.check(t, "refund 5")
	}
}

func TestAStepThatIsCutShortNamesTheCallsThatItMade(t *testing.T) {
	var s shop
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := s.runner(providertest.New(py("import time\nmail('a')\ntime.sleep(60)")), open(t, sandbox.Config{}))
	r.Hooks.AfterTool = func(context.Context, agent.ToolUse) { cancel() }
	result, _ := r.Run(ctx, task)
	contains(t, result.Steps[0].Observation(), "do not repeat", `- mail(what="a") -> {"n":1}`)

	// One sub-agent waits, and the other's provider fails.
	for _, last := range []string{"refund 5", "look b"} {
		result, _ = withHelper(delegate(providertest.New()), s.runner(providertest.New().Then(calls("mail b", last)), nil)).Run(t.Context(), task)
		contains(t, result.Steps[0].Observation(), "do not repeat", `: mail(what="b")`)
	}
}

func TestAStopKeepsTheCallThatIsUndecidedToo(t *testing.T) {
	var s shop
	r := s.runner(providertest.New().Then(calls("refund_each 1", "refund_each 2")), nil)
	resumed := allow(t, run(t, r, task, agent.StopSuspended))
	resumed.Decisions = resumed.Decisions[1:]
	r.Hooks.AfterRun = func(_ context.Context, result agent.Result, _ error) { resumed.Resume = &result }
	for range r.Events(t.Context(), resumed) {
		break
	}
	if result := run(t, r, resumed, agent.StopSuspended); len(result.Pending) != 1 {
		t.Errorf("%+v", result.Pending)
	}
	s.check(t, "refund_each 2")
}

func TestAReplayTakesNoneOfTheRunsTime(t *testing.T) {
	var s shop
	model := providertest.New(py("import os, time\ntime.sleep(0 if 'OLD' in os.environ else 3)"), py("final_answer(refund(5))"))
	resumed := allow(t, run(t, s.runner(model, open(t, sandbox.Config{Env: []string{"OLD=1"}})), task, agent.StopSuspended))
	r := s.runner(model, open(t, sandbox.Config{}))
	r.Limits.Time, resumed.Resume.Duration = time.Hour, time.Hour-3*time.Second
	if result := run(t, r, resumed, agent.StopAnswer); result.Duration > time.Hour {
		t.Errorf("the run took %v", result.Duration)
	}
}

func TestAnApprovedCallThatIsInterruptedKeepsItsID(t *testing.T) {
	check := func(t *testing.T, model provider.Provider, next func() sandbox.Executor) {
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		var ids []string
		refund := agent.NewTool("refund", "", func(ctx context.Context, _ struct {
			What any `json:"what"`
		}) (int, error) {
			call, _ := agent.CallFrom(ctx)
			if !call.Approved {
				return 0, agent.Suspend("money")
			}
			ids = append(ids, call.ID)
			if len(ids) == 1 {
				hangUp()
				<-ctx.Done()
			}
			return 1, ctx.Err()
		})
		runner := func() agent.Runner {
			box := next()
			return agent.Runner{Provider: model, Executor: box, Native: box == nil, Tools: []agent.Tool{refund}}
		}
		resumed := allow(t, run(t, runner(), task, agent.StopSuspended))
		interrupted, _ := runner().Run(ctx, resumed)
		if interrupted.Stop != agent.StopCanceled || len(interrupted.Pending) != 1 {
			t.Fatalf("%s, with %+v pending", interrupted.Stop, interrupted.Pending)
		}
		contains(t, interrupted.Steps[0].Observation(), "refund(what=", "may have taken effect")
		run(t, runner(), allow(t, interrupted), agent.StopAnswer)
		if len(ids) != 2 || ids[0] != ids[1] {
			t.Errorf("the calls had the ids %q", ids)
		}
	}
	check(t, answer(providertest.New().Then(calls("refund 5"))), func() sandbox.Executor { return nil })
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		code := py("final_answer(refund(5))")
		check(t, providertest.New(code, code), func() sandbox.Executor { return next() })
	})
}

func TestAnInterruptedToolWithARunOfItsOwnIsNotMadeAgain(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	var s shop
	inner := s.runner(providertest.New().Then(calls("mail a")), nil)
	inner.Hooks.AfterTool = func(context.Context, agent.ToolUse) { hangUp() }
	r := s.runner(providertest.New().Then(calls("refund 5")), nil)
	r.Tools = []agent.Tool{agent.NewTool("refund", "", func(ctx context.Context, _ struct {
		What string `json:"what"`
	}) (int, error) {
		_, err := inner.Run(ctx, task)
		return 0, err
	})}
	result, _ := r.Run(ctx, allow(t, run(t, r, task, agent.StopSuspended)))
	s.check(t, "mail a")
	if len(result.State) > 0 {
		t.Errorf("resuming %+v would mail again", result.Pending)
	}
}

func TestTheModelLearnsThatAnInterruptedCallMayHaveHappened(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	mail := agent.NewTool("mail", "", func(ctx context.Context, _ struct{}) (int, error) {
		cancel()
		<-ctx.Done()
		return 0, ctx.Err()
	})
	result, _ := agent.Runner{Provider: providertest.New(py("mail()")), Executor: open(t, sandbox.Config{}), Tools: []agent.Tool{mail}}.Run(ctx, task)
	contains(t, result.Steps[0].Observation(), "mail() -> ", "may have taken effect")
}
