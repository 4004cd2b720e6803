package agent

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A keeper is an executor that has copies of its workspace, as package durable makes one.
// Code that runs again must find the files as they were before the run, or it would change
// them twice. After it they must be those of the suspension, which a person may have seen.
type keeper interface {
	RewindFiles(context.Context) error  // to what they were before the run
	RestoreFiles(context.Context) error // to what they were when it was suspended
}

// forget removes a step's variables, in any executor.
const forget = `(lambda names: [names.pop(n) for n in list(names) if not n.startswith("__")] and None)(globals())`

// rebuild gives a new sandbox the variables and files of the run's steps, by replaying
// their code. It does so only where that can change nothing outside the sandbox. It
// reports whether the sandbox is as those steps left it.
func (c *conversation) rebuild(ctx context.Context, steps []Step) (rebuilt bool, err error) {
	if ran := slices.ContainsFunc(steps, ranCode); c.Executor == nil || ran && (c.Missing || !c.sandbox.Contained) {
		return !ran, nil
	}
	if c.behind != nil {
		if err := c.behind.RewindFiles(ctx); err != nil {
			return false, stopFor(ctx, StopSandbox, err)
		}
	}
	for _, original := range steps {
		calls, ran := c.Past[original.Number]
		if !ran {
			continue
		}
		step := Step{Number: original.Number, Action: original.Action, Outcome: OutcomeOK}
		e := c.newExecution(&step, &progress{Calls: calls})
		e.rebuilding = true
		if err := e.runCode(ctx); err != nil {
			return false, err
		}
		if e.diverged == "" && sameOutput(step, original) && sameFigures(step, original) {
			continue
		}
		// Half of the variables could mislead the code, where none make it fail.
		c.Past, c.Missing = nil, true
		if _, err := c.Executor.Exec(ctx, sandbox.Code{Source: forget}); err != nil {
			return false, stopFor(ctx, StopSandbox, err)
		}
		return false, nil
	}
	return true, nil
}

// incidental matches what any two sandboxes print differently: an object's address, and
// the number of a step in a traceback.
var incidental = regexp.MustCompile(` at 0x[0-9a-f]+|<step \d+>`)

// sameOutput reports whether a step that has run again printed what the model had read.
// If not, as with a random number, its variables are not those that the model has in mind.
func sameOutput(again, original Step) bool {
	now, then := incidental.ReplaceAllString(again.Output, ""), incidental.ReplaceAllString(original.Output, "")
	if len(original.Action.Calls)+len(original.Action.Answer) > 0 { // whose output follows the code's
		return strings.HasPrefix(then, now)
	}
	return now == then
}

// sameFigures is [sameOutput] for what the step's code showed. It compares only images
// that both have, since those of tools are not made again, and may have left no room.
func sameFigures(again, original Step) bool {
	return !slices.ContainsFunc(again.Images, func(now provider.Image) bool {
		return slices.ContainsFunc(original.Images, func(then provider.Image) bool {
			return now.Name == then.Name && !bytes.Equal(now.Data, then.Data)
		})
	})
}

// catchUp ends a replay: the workspace gets the files that it had at the suspension, and
// the clock runs again. It does so even after ctx has ended, since the files may be saved next.
func (c *conversation) catchUp(ctx context.Context) (err error) {
	c.catching.Lock() // the code's other threads wait for that
	defer c.catching.Unlock()
	if c.behind != nil {
		err = c.behind.RestoreFiles(context.WithoutCancel(ctx))
	}
	if c.unpause != nil {
		c.result.Duration -= c.unpause()
	}
	c.behind, c.unpause = nil, nil
	if err != nil {
		return stopFor(ctx, StopSandbox, err)
	}
	return nil
}
