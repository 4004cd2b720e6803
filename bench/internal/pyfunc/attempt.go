package pyfunc

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

var (
	//go:embed instructions.txt
	instructions string
	// The worked examples, with run_tests and without it.
	//go:embed example.txt
	example string
	//go:embed example-untested.txt
	untestedExample string
	//go:embed definitions.py
	definitions string
)

const (
	toolName         = "run_tests"
	toolHelp         = `Run the task's asserts on the source in code, in a fresh Python. Pass test_list only to run other assert lines. Returns JSON text with "success" and "output".`
	reminder         = "Define it, and end the same block with print(run_tests(%[1]s)). Once the tests pass, run final_answer(%[1]s)."
	untestedReminder = "Define it and check it. Once it is right, run final_answer(%s)."
)

// An attempt keeps maxCandidates versions of its solution from each of two
// sources. Trying them all must fit the minute that salvaging is given.
const (
	maxCandidates  = 10
	salvageTimeout = 2 * time.Second
)

// An attempt is one agent's work on one task.
type attempt struct {
	task   Task
	grader *Grader

	mu    sync.Mutex
	tried []string // what was tested or handed in, oldest first
	// passing is the last source that has passed the visible asserts. An agent
	// mostly hands in what it has just tested.
	passing string
	// lenient is set once an answer has been refused for failing the asserts, and
	// from the start if run_tests is left out, for which that would stand in.
	lenient atomic.Bool
}

// prepare opens the agent's own sandbox, which holds nothing of the task.
func (g *Grader) prepare(ctx context.Context, t Task, setup bench.Setup) (_ bench.Problem, err error) {
	if g.Opener == nil {
		return bench.Problem{}, errors.New("Options.Opener is nil, and an agent works only in a sandbox")
	}
	box := setup.Sandbox
	if box == nil {
		box, err = g.Opener.Open(ctx, g.Config)
		if err != nil {
			return bench.Problem{}, err
		}
	}
	a, shown, next := &attempt{task: t, grader: g}, example, reminder
	if slices.Contains(setup.Without, toolName) {
		a.lenient.Store(true)
		shown, next = untestedExample, untestedReminder
	}
	return bench.Problem{
		Statement: t.Statement, Instructions: instructions, Example: shown, Reminder: fmt.Sprintf(next, t.Function),
		Language: "python", Reference: t.Reference,
		Sandbox: box, Tools: []agent.Tool{a.tool()}, Check: a.check, Salvage: a.salvage, Score: a.score, Close: box.Close,
	}, nil
}

// remember notes a version of the solution, for salvage.
func (a *attempt) remember(source string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tried = lastCandidates(append(a.tried, source))
}

// run runs a job that was made of source, and notes a pass of the visible asserts.
func (a *attempt) run(ctx context.Context, j job, source string) (report, error) {
	r, err := a.grader.run(ctx, j)
	if err == nil && len(r.failures) == 0 && !j.Own && len(j.Tests) == len(a.task.Visible()) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.passing = source
	}
	return r, err
}

// passes reports whether source is known to pass the visible asserts.
func (a *attempt) passes(source string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return source != "" && source == a.passing
}

func lastCandidates(sources []string) []string { return sources[max(len(sources)-maxCandidates, 0):] }

var fenced = regexp.MustCompile("(?s)^\\s*```\\w*\r?\n(.*?)\\s*```\\s*$")

// check refuses an answer that is not loadable source for the function. One that
// fails the asserts which the model was shown is refused once: after that, whether
// it is right is the agent's claim to make.
func (a *attempt) check(ctx context.Context, answer agent.Value) (agent.Value, error) {
	var source string
	isText := answer.Decode(&source) == nil
	if m := fenced.FindStringSubmatch(source); m != nil {
		source = m[1]
	}
	name := regexp.QuoteMeta(a.task.Function)
	if !isText || !regexp.MustCompile(`\b(def|class|as)\s+`+name+`\b|(^|[\n;])\s*`+name+`\s*=|import.*\b`+name+`\b`).MatchString(source) {
		return nil, fmt.Errorf("it must be the source of %s, not a result of calling it", a.task.Function)
	}
	a.remember(source)
	if a.passes(source) {
		return agent.Text(source), nil
	}
	var tests []string
	if !a.lenient.Load() {
		tests = a.task.Visible()
	}
	r, err := a.run(ctx, a.grader.job(a.task, source, tests), source)
	switch {
	case err != nil:
		return nil, agent.Abort(err)
	case r.fault == faultTask: // no answer could do better, and grading will say why
	case !r.loaded:
		return nil, fmt.Errorf("the source does not load: %s", r.failures[0])
	case len(r.failures) > 0:
		a.lenient.Store(true)
		return nil, errors.New(r.summary())
	}
	return agent.Text(source), nil
}

// salvage returns the version of the function that passes the most visible
// tests, and of those the latest. The versions are those that the run's code
// holds, and those that were tried.
func (a *attempt) salvage(ctx context.Context, run agent.Result) (best string, err error) {
	var code, written []string
	for _, step := range run.Steps {
		code = append(code, step.Action.Code)
	}
	if strings.Contains(strings.Join(code, ""), a.task.Function) { // or it is not worth a sandbox
		call := "definitions(" + literal(code) + ", " + literal(a.task.Function) + ")"
		if _, err := a.grader.evaluate(ctx, definitions, call, &written); err != nil {
			return "", err
		}
	}
	a.mu.Lock()
	candidates := slices.Concat(lastCandidates(written), a.tried)
	a.mu.Unlock()
	most, seen := -2, map[string]bool{} // even a version that does not load is better than none
	for _, source := range slices.Backward(candidates) {
		if seen[source] {
			continue
		}
		seen[source] = true
		j := a.grader.job(a.task, source, a.task.Visible())
		j.limits.Time = salvageTimeout
		r, err := a.grader.run(ctx, j)
		if err != nil {
			return best, err
		}
		score := len(r.passed)
		if !r.loaded {
			score = -1
		}
		if score > most {
			best, most = source, score
		}
		if most == len(a.task.Visible()) {
			break
		}
	}
	return best, nil
}

// score returns the share of the visible asserts that source passes. Without any, it
// need only load.
func (a *attempt) score(ctx context.Context, source string) (float64, error) {
	if a.passes(source) {
		return 1, nil
	}
	r, err := a.grader.run(ctx, a.grader.job(a.task, source, a.task.Visible()))
	if err == nil && len(r.failures) == 0 {
		return 1, nil
	}
	return float64(len(r.passed)) / float64(max(len(r.tests), 1)), err
}

// Tool returns run_tests for use outside any task.
func (g *Grader) Tool() agent.Tool { return (&attempt{grader: g}).tool() }

func (a *attempt) tool() agent.Tool {
	type args struct {
		Code  string   `json:"code"`
		Tests []string `json:"test_list,omitempty"`
	}
	return agent.NewTool(toolName, toolHelp, func(ctx context.Context, in args) (agent.Report, error) {
		tests := asAsserts(in.Tests)
		if len(tests) == 0 {
			tests = a.task.Visible()
		}
		if len(tests) == 0 {
			return agent.Report{}, errors.New("there are no asserts to run: pass some in test_list")
		}
		j := a.grader.job(a.task, in.Code, tests)
		if len(in.Tests) > 0 {
			// The agent's asserts run in the judge and can read the whole job, so of the
			// reference it holds only the imports, on which asserts may rely.
			j.Own, j.Reference = true, strings.Join(importLine.FindAllString(j.Reference, -1), "\n")
		}
		r, err := a.run(ctx, j, in.Code)
		if err != nil {
			return agent.Report{}, agent.Abort(err)
		}
		a.remember(in.Code)
		text, err := textfile.Marshal(struct {
			Success bool   `json:"success"`
			Output  string `json:"output"`
		}{len(r.failures) == 0, r.summary()})
		return agent.Report{Text: string(text), Failed: len(r.failures) > 0}, err
	})
}

// imported is a name in an import statement.
const imported = `[\w.]+( +as +\w+)?`

var (
	// importLine matches only whole statements, since one line of prose that starts
	// with "import" would keep the judge from parsing any of them.
	importLine = regexp.MustCompile(`(?m)^(from +[\w.]+ +)?import +(\(([\w,\s]|#.*\n)+\)|` + imported + `( *,[\s\\]*` + imported + `)*)[ \t]*([;#\r]|$)`)
	comparison = regexp.MustCompile(`^[\w.]+\([^\n;#]*\) *(==|!=|is )[^\n;]+$`)
	statement  = regexp.MustCompile(`^(assert|print|if|while)\(|^[\w.]*\.assert`)
)

// asAsserts puts the assert before each test such as "f(1) == 2", which would
// pass without it whatever f returns.
func asAsserts(tests []string) []string {
	for i, test := range tests {
		if test := strings.TrimSpace(test); comparison.MatchString(test) && !statement.MatchString(test) {
			tests[i] = "assert " + test
		}
	}
	return tests
}
