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
)

//go:embed definitions.py
var definitions string

// An attempt keeps maxCandidates versions of its solution from each of two
// sources. Trying them all must fit the minute that salvaging is given.
const (
	maxCandidates  = 10
	salvageTimeout = 2 * time.Second
)

// An attempt is one agent's work on one task.
type attempt struct {
	task      Task
	sandboxes Sandboxes

	mu    sync.Mutex
	tried []string // what was tested or handed in, oldest first
	// lenient is set once an answer has been refused for failing the asserts, and
	// from the start if run_tests is left out, for which that would stand in.
	lenient atomic.Bool
}

// Prepare implements [bench.Suite].
func (s *Suite) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	t, err := s.task(setup.TaskID)
	if err != nil {
		return bench.Problem{}, err
	}
	if s.sandboxes.Opener == nil {
		return bench.Problem{}, errors.New("Options.Opener is nil, and an agent works only in a sandbox")
	}
	box, err := s.sandboxes.Opener.Open(ctx, s.sandboxes.Config)
	if err != nil {
		return bench.Problem{}, err
	}
	a, shown, next := &attempt{task: t, sandboxes: s.sandboxes}, example, reminder
	if slices.Contains(setup.Without, toolName) {
		a.lenient.Store(true)
		shown, next = untestedExample, untestedReminder
	}
	return bench.Problem{
		Statement: t.Statement, Instructions: instructions, Example: shown, Reminder: fmt.Sprintf(next, t.Function),
		Language: "python", Reference: t.Reference,
		Sandbox: box, Tools: []agent.Tool{a.tool()}, Check: a.check, Salvage: a.salvage, Close: box.Close,
	}, nil
}

func (a *attempt) remember(source string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tried = lastCandidates(append(a.tried, source))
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
	var tests []string
	if !a.lenient.Load() {
		tests = a.task.Visible()
	}
	r, err := a.sandboxes.run(ctx, a.task.program(source, tests))
	switch {
	case err != nil:
		return nil, agent.Abort(err)
	case r.blame == blameLikely: // no answer could do better, and grading will say why
	case !r.loaded:
		return nil, fmt.Errorf("the source does not load: %s", r.broke)
	case len(r.faults(tests)) > 0:
		a.lenient.Store(true)
		return nil, errors.New(r.summary(tests))
	}
	return agent.Text(source), nil
}

// salvage returns the version of the function that passes the most visible
// tests, and of those the latest.
func (a *attempt) salvage(ctx context.Context, run agent.Result) (best string, err error) {
	written, err := a.written(ctx, run)
	if err != nil {
		return "", err
	}
	a.mu.Lock()
	candidates := slices.Concat(lastCandidates(written), a.tried)
	a.mu.Unlock()
	most, seen := -2, map[string]bool{}
	for _, source := range slices.Backward(candidates) {
		if seen[source] {
			continue
		}
		seen[source] = true
		score, err := a.score(ctx, source)
		if err != nil {
			return best, err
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

// score counts the visible tests that source passes, or is -1 if it does not load.
func (a *attempt) score(ctx context.Context, source string) (int, error) {
	quick := a.sandboxes
	quick.Config.Limits.Time = salvageTimeout
	r, err := quick.run(ctx, a.task.program(source, a.task.Visible()))
	if !r.loaded {
		return -1, err
	}
	return r.passes(), err
}

// written returns the versions of the function that the run's code holds.
func (a *attempt) written(ctx context.Context, run agent.Result) ([]string, error) {
	var code []string
	for _, step := range run.Steps {
		code = append(code, step.Action.Code)
	}
	if !strings.Contains(strings.Join(code, ""), a.task.Function) {
		return nil, nil
	}
	var got struct{ Sources []string }
	call := "\nkeep(definitions(" + literal(code) + ", " + literal(a.task.Function) + "))"
	if _, err := a.sandboxes.exec(ctx, definitions+call, keep("sources", &got)); err != nil {
		return nil, err
	}
	return got.Sources, nil
}
