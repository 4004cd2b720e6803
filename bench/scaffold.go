package bench

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

// A Scaffold is a way to make a model solve a problem.
type Scaffold struct {
	Name string
	// Version is part of a result's identity: change it with the behaviour.
	Version string
	// Solve makes one attempt. An error that matches [agent.ErrNoAnswer] is the
	// model's failure, and the best solution so far is graded. Any other makes
	// the result an [Error].
	Solve func(context.Context, Attempt) (Outcome, error)
	// Check, if set, says why Solve cannot work on a suite. The experiment then does
	// not start.
	Check func(Listing) error
	// Tools names the tools that Solve adds to the problem's, so that
	// [Settings.Without] can name them too.
	Tools []string
	// OwnPrompt reports that Solve heeds no [Settings.Prompt], so that it runs once rather
	// than once for each of [Experiment.Prompts].
	OwnPrompt bool
	// NoModel reports that Solve calls no model, so that it runs once rather
	// than once for each.
	NoModel bool
	// Control reports that Solve hands in a prepared solution, to check the
	// suite. It implies NoModel.
	Control bool
}

// An Attempt is what a scaffold is given.
type Attempt struct {
	Job     Job
	Problem Problem
	// Runner is ready to work on the problem, with the job's model, settings
	// and hooks, and the problem's sandbox and tools. Its Provider records the
	// job's calls, so use no other. The context holds the job's [agent.Budget], which
	// all runs and direct calls of an attempt share.
	Runner agent.Runner

	suite Suite // prepares the branches of [BestOf]
}

// Task returns the problem as a task for [Attempt.Runner].
func (a Attempt) Task() agent.Task {
	p := a.Problem
	return agent.Task{
		Prompt: p.Statement, Images: p.Images, Instructions: p.Instructions, Example: p.Example, Source: p.Language == "python", Check: p.Check,
	}
}

// Run runs task with [Attempt.Runner], less any tools that the job leaves out.
// The text of its answer is the solution.
func (a Attempt) Run(ctx context.Context, task agent.Task) (Outcome, error) {
	a.Runner.Tools = toolsWithout(a.Runner.Tools, a.Job.Settings.Without)
	result, err := a.Runner.Run(ctx, task)
	return Outcome{Solution: result.Answer.String(), Trajectory: result}, err
}

// SetUp calls work, and gives it up to limit. It is for preparations that are no part
// of solving a task, such as installing a program. The job's clock stands still
// meanwhile, unless it has [Settings.CountWaits]. If work fails the result is an
// [Error], even if the time is up.
func (a Attempt) SetUp(ctx context.Context, limit time.Duration, work func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	m, metered := a.Runner.Provider.(*meter)
	if !metered {
		return work(ctx)
	}
	err = m.offClock(limit, func() error { return work(ctx) })
	if err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.halted, m.refused = err, err
	}
	return err
}

// An Outcome is what a scaffold returns, with an error too.
type Outcome struct {
	// Solution is graded. If it is empty and there is an error,
	// [Problem.Salvage] is asked for one.
	Solution   string
	Trajectory agent.Result
	// Metrics are the scaffold's own measures, which join the verdict's.
	Metrics map[string]float64
}

// CodeAct returns the default scaffold: the model writes Python that calls the
// problem's tools.
func CodeAct() Scaffold {
	return Scaffold{Name: "codeact", Version: version(1, agent.DefaultPrompt()),
		Solve: func(ctx context.Context, a Attempt) (Outcome, error) {
			task := a.Task()
			if a.Problem.Reminder != "" {
				task.Prompt += "\n\n" + a.Problem.Reminder
			}
			return a.Run(ctx, task)
		}}
}

// NativeTools returns the scaffold "tools": the model uses the problem's tools
// through the provider's function calling, and runs no Python of its own.
func NativeTools() Scaffold {
	return Scaffold{Name: "tools", Version: version(1, agent.DefaultPrompt()),
		Solve: func(ctx context.Context, a Attempt) (Outcome, error) {
			a.Runner.Native, a.Runner.Executor = true, nil
			return a.Run(ctx, a.Task())
		}}
}

//go:embed oneshot.tmpl
var oneShotPrompt string

// OneShot returns the scaffold "oneshot", the baseline: one request with the
// problem's statement, no tools and no feedback. The reply's block in the
// problem's language is the solution, or the whole reply if it names none.
func OneShot() Scaffold {
	return Scaffold{Name: "oneshot", Version: version(1, oneShotPrompt),
		Solve: func(ctx context.Context, a Attempt) (Outcome, error) {
			r := &a.Runner
			r.Executor, r.Tools, r.Limits.Steps = nil, nil, 1
			r.Prompt, r.Extractor = cmp.Or(r.Prompt, oneShotPrompt), answerBlock(a.Problem.Language)
			return a.Run(ctx, agent.Task{Prompt: a.Problem.Statement, Images: a.Problem.Images, Instructions: answerForm(a.Problem.Language)})
		}}
}

// answerForm tells a model how to write a solution in language.
func answerForm(language string) string {
	switch language {
	case "":
		return "Reply with the answer alone."
	case "diff":
		return "Give your change as a unified diff that git apply accepts, in one ```diff block."
	}
	return "Give the whole solution in one ```" + language + " block."
}

// answerBlock returns an extractor that hands in the reply's block.
func answerBlock(language string) extract.Extractor {
	return extract.Func(func(ctx context.Context, in extract.Input) (action extract.Action, err error) {
		if language != "" {
			action, err = extract.Block(language).Extract(ctx, in)
		} else if in.Reply.Finish != provider.FinishLength {
			action.Code = strings.TrimSpace(in.Reply.Message.Text)
		}
		if action.Code != "" {
			action.Code, action.Answer = "", json.RawMessage(agent.Text(action.Code))
		}
		return action, err
	})
}

// Reference returns the control that hands in the suite's own solution. A task
// that it fails is broken.
func Reference() Scaffold {
	return Scaffold{Name: "reference", Version: "1", Control: true,
		Solve: func(ctx context.Context, a Attempt) (_ Outcome, err error) {
			if a.Problem.RunReference != nil {
				err = a.Problem.RunReference(ctx)
			}
			return Outcome{Solution: a.Problem.Reference}, err
		}}
}

// Empty returns the control that hands in nothing. A task that it resolves is
// broken.
func Empty() Scaffold {
	return Scaffold{Name: "empty", Version: "1", Control: true,
		Solve: func(context.Context, Attempt) (Outcome, error) { return Outcome{}, nil }}
}

// version changes with a scaffold's revision and with its prompt.
func version(revision int, prompt string) string { return digest([]any{revision, prompt}, 4) }
