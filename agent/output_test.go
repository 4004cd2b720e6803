package agent_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
)

// inEitherWay runs code as a step's block, and as a native call of the python tool.
func inEitherWay(t *testing.T, code string, test func(*testing.T, agent.Runner, *providertest.Script)) {
	for name, model := range map[string]*providertest.Script{
		"code":   providertest.New(py(code), py("final_answer(1)")),
		"native": answer(providertest.New().Call("python", map[string]string{"code": code})),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, agent.Runner{Provider: model, Executor: open(t, sandbox.Config{}), Native: name == "native"}, model)
		})
	}
}

func TestOutputReachesTheHookWhileCodeRuns(t *testing.T) {
	const code = "import os, time\nprint('one')\nwhile not os.path.exists('seen'): time.sleep(0.005)\nprint('two', end='')\n6 * 7"
	inEitherWay(t, code, func(t *testing.T, r agent.Runner, _ *providertest.Script) {
		var got string
		r.Hooks.OnOutput = func(ctx context.Context, output string) {
			got += output
			testenv.Check(t, sandbox.WriteFile(ctx, r.Executor.(sandbox.Sandbox), "seen", nil))
		}
		want := "one\ntwo\n42"
		if output := run(t, r, task, agent.StopAnswer).Steps[0].Output; output != want {
			t.Errorf("the model read %q", output)
		}
		if r.Native { // the value is the call's result
			want = "one\ntwo"
		}
		if got != want {
			t.Errorf("the hook got %q", got)
		}
	})
}

func TestTheHookGetsOnlyBothEndsOfAFlood(t *testing.T) {
	inEitherWay(t, "print('start'); print('0123456789\\n' * 40000 + 'end')", func(t *testing.T, r agent.Runner, _ *providertest.Script) {
		var got string
		r.Hooks.OnOutput = func(_ context.Context, output string) { got += output }
		run(t, r, task, agent.StopAnswer)
		if len(got) > 330<<10 || !strings.HasPrefix(got, "start\n") || !strings.HasSuffix(got, "end\n") || !strings.Contains(got, "left out") {
			t.Errorf("the hook got %d bytes", len(got))
		}
	})
}

func TestAPanicInTheOutputHookAbortsTheRun(t *testing.T) {
	inEitherWay(t, "print(1)", func(t *testing.T, r agent.Runner, _ *providertest.Script) {
		r.Hooks.OnOutput = func(context.Context, string) { panic("oops") }
		run(t, r, task, agent.StopAborted)
	})
}

// plain is an executor that knows nothing of streams.
type plain struct{ sandbox.Executor }

func (p plain) Exec(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	code.Output = nil
	return p.Executor.Exec(ctx, code)
}

func TestTheHookGetsTheOutputOfAnExecutorThatDoesNotStream(t *testing.T) {
	var got string
	r := agent.Runner{Provider: providertest.New(py("print(1); 2"), py("final_answer(1)")), Executor: plain{open(t, sandbox.Config{})}}
	r.Hooks.OnOutput = func(_ context.Context, output string) { got += output }
	if run(t, r, task, agent.StopAnswer); got != "1\n2" {
		t.Errorf("%q", got)
	}
}

// showing returns Python that displays an image, whose file ends with the bytes of an expression.
func showing(tail string) string {
	return fmt.Sprintf("from IPython.display import Image\ndisplay(Image(bytes.fromhex('%x') + %s))\n", testimage.New("plot", 4, 3).Data, tail)
}

func TestWhatCodeShowsReachesTheModelEvenBesideAnError(t *testing.T) {
	inEitherWay(t, showing("b''")+"1 / 0", func(t *testing.T, r agent.Runner, model *providertest.Script) {
		run(t, r, task, agent.StopAnswer)
		seen := last(model.Requests()[1])
		contains(t, seen.Text, "ZeroDivisionError", "figure]")
		if len(seen.Images) != 1 {
			t.Errorf("%+v", seen)
		}
	})
}

func TestFiguresAreNotDoubledByResuming(t *testing.T) {
	inEitherSandbox(t, func(t *testing.T, next func() sandbox.Sandbox) {
		var s shop
		model := providertest.New(py(showing("b''"))+"\n"+py(showing("b'2'")+"refund(5)\n"+showing("b'3'")), py("final_answer(1)"))
		first := run(t, s.runner(model, next()), task, agent.StopSuspended)
		run(t, s.runner(model, next()), allow(t, first), agent.StopAnswer)
		want := []string{"step 1 figure", "step 1 block 2 figure 1", "step 1 block 2 figure 2"}
		if got := testimage.Names(model.Requests()[1].Messages...); !slices.Equal(got, want) {
			t.Errorf("%q", got)
		}
	})
}

func TestAnEarlierStepMustShowWhatItDid(t *testing.T) {
	for tail, kept := range map[string]string{"os.urandom(8)": "False", "b''": "True"} {
		var s shop
		model := providertest.New(py("import os\n"+showing(tail)), py("refund(5)\nprint('os' in dir())"), py("final_answer(1)"))
		first := run(t, s.runner(model, open(t, sandbox.Config{})), task, agent.StopSuspended)
		second := run(t, s.runner(model, open(t, sandbox.Config{})), allow(t, first), agent.StopAnswer)
		if second.Steps[1].Output != kept || len(second.Steps[0].Images) != 1 {
			t.Errorf("%s: %+v", tail, second.Steps)
		}
	}
}

func TestOnlyAModelThatCanPlotIsToldOfPlots(t *testing.T) {
	for _, imports := range [][]string{nil, {"math"}} {
		box := open(t, sandbox.Config{Python: testenv.Python(t), Imports: imports})
		system := run(t, agent.Runner{Provider: providertest.New(py("final_answer(1)")), Executor: box}, task, agent.StopAnswer).System
		for _, text := range []string{system, agent.PythonTool(box).Spec().Description} {
			if strings.Contains(text, "plt.show()") != (imports == nil) {
				t.Errorf("with the imports %q: %s", imports, text)
			}
		}
	}
}
