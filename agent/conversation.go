package agent

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A conversation is the state of one run.
type conversation struct {
	Runner // with its defaults filled in
	memory
	task   Task
	result Result
	budget *Budget
	sub    *subAgent // whose run this is, if any

	invalid  error // why the task cannot be resumed
	resuming bool  // no step has been taken up since it was
	replayed bool  // all that the resumed step has done, it had done before
	// interrupted has a note for each call that was canceled while its tool ran.
	interrupted []string

	behind   keeper               // set during a replay, if the executor is one
	unpause  func() time.Duration // set during any replay
	catching sync.Mutex

	tools        map[string]Tool
	specs        []provider.ToolSpec // of the tools and final_answer
	funcs        []sandbox.Func      // the same for the executor, without Call
	answerSchema *schema.Schema
	sandbox      sandbox.Info
	window       window
	past         past
}

func newConversation(r Runner, task Task) *conversation {
	c := &conversation{Runner: r, task: task, result: Result{Earlier: task.History}, budget: &Budget{Limits: r.Limits}}
	c.memory = memory{
		Key: rand.Text(), Source: task.Source, Checked: task.Check != nil,
		Opening: opening{task.Prompt, task.Images, task.Instructions, task.Example},
	}
	if json.Valid(task.Schema) { // prepare refuses any other, and a hook may suspend the run before that
		c.Schema = task.Schema
	}
	if task.Resume != nil {
		c.invalid = c.load(*task.Resume)
		o := c.Opening
		c.task.Prompt, c.task.Images, c.task.Instructions, c.task.Example = o.Prompt, o.Images, o.Instructions, o.Example
		c.task.Schema, c.task.Source = c.Schema, c.Source
	} else if len(task.Decisions) > 0 {
		c.invalid = errors.New("the task has Decisions, but no run to Resume")
	}
	return c
}

// prepare checks the runner and the task, and reserves the executor.
func (c *conversation) prepare() (release func(), err error) {
	switch {
	case c.invalid != nil:
		return nil, c.invalid
	case c.Provider == nil:
		return nil, errors.New("Runner.Provider is nil")
	case strings.TrimSpace(c.task.Prompt) == "" && len(c.result.Earlier)+len(c.result.Steps) == 0:
		return nil, errors.New("the task has no prompt")
	}
	if err := c.Limits.validate(); err != nil {
		return nil, err
	}
	c.Limits = c.Limits.Or(Limits{Steps: loop.DefaultSteps, ReplyTokens: loop.SafeReplyTokens, ObservationBytes: 12000, ParallelTools: 8})
	c.task.Images, err = fitImages(c.task.Images)
	if err != nil {
		return nil, err
	}
	if c.task.Schema != nil {
		c.answerSchema, err = schema.Compile(c.task.Schema)
		if err != nil {
			return nil, fmt.Errorf("bad Task.Schema: %w", err)
		}
	}
	if c.Extractor == nil {
		c.Extractor = extract.Default()
	}
	box := c.Executor
	if described, ok := box.(interface{ Info() sandbox.Info }); ok {
		c.sandbox = described.Info()
	}
	if c.Native && box != nil {
		c.Executor = nil
		if !slices.ContainsFunc(c.Tools, func(t Tool) bool { return t != nil && t.Spec().Name == pythonTool }) {
			c.Tools = append(slices.Clip(c.Tools), PythonTool(box))
		}
	}
	if err := c.indexTools(); err != nil {
		return nil, err
	}
	if err := c.checkResumable(); err != nil {
		return nil, err
	}
	if len(c.result.Steps) == 0 { // a resumed run keeps its prompt, which providers have cached or signed
		c.result.System, err = c.systemPrompt()
	}
	if reserver, ok := box.(sandbox.Reserver); ok && err == nil {
		return reserver.Reserve()
	}
	return func() {}, err
}

// checkResumable refuses a Runner that lacks what the suspended step needs.
func (c *conversation) checkResumable() error {
	if c.Suspended == nil {
		return nil
	}
	step := c.result.Steps[len(c.result.Steps)-1]
	if c.Executor == nil && step.Action.Code != "" && len(step.Action.Calls) == 0 {
		return errors.New("the suspended step is Python, so it takes a Runner with an Executor and without Native")
	}
	for _, use := range step.Tools {
		if use.Pending && c.tools[use.Name] == nil {
			return fmt.Errorf("the suspended step waits in the tool %q, which the Runner lacks", use.Name)
		}
	}
	return nil
}

// indexTools checks the tools' names, and lists the tools with final_answer last.
func (c *conversation) indexTools() error {
	c.tools = make(map[string]Tool, len(c.Tools))
	for i, tool := range c.Tools {
		if tool == nil {
			return fmt.Errorf("Runner.Tools[%d] is nil", i)
		}
		spec := tool.Spec()
		switch {
		case spec.Name == finalAnswer:
			return errors.New("final_answer is built in: use Task.Check to judge answers")
		case c.tools[spec.Name] != nil:
			return fmt.Errorf("two tools are named %q", spec.Name)
		case spec.Name == "" || c.Executor != nil && !pytext.IsName(spec.Name):
			return fmt.Errorf("the tool name %q is not a Python identifier", spec.Name)
		}
		c.tools[spec.Name] = tool
		c.specs = append(c.specs, spec)
	}
	c.specs = append(c.specs, answerSpec(c.task.Schema, c.Native))
	for _, spec := range c.specs {
		c.funcs = append(c.funcs, sandbox.Func{
			Name: spec.Name, Doc: docstring(spec), Params: paramOrder(spec), Final: spec.Name == finalAnswer, TakesSource: c.task.Source,
			Parallel: spec.Parallel,
		})
	}
	return nil
}

// offered returns the tools that the model is told of. In a chat it needs final_answer
// only for an answer with a shape, or to show code without running it.
func (c *conversation) offered() []provider.ToolSpec {
	if c.Chat && c.Native && c.task.Schema == nil {
		return c.specs[:len(c.specs)-1]
	}
	return c.specs
}

const newSandboxNote = "This is a new sandbox. The variables, functions and imports of earlier steps are gone, and their files may be too."

// nextStep returns the suspended step, or a new one. The first of a run carries the
// task's prompt.
func (c *conversation) nextStep() Step {
	earlier := c.result.Earlier
	if c.Suspended != nil {
		// What is written in place must not reach the Result that the caller gave.
		step := c.result.Steps[len(c.result.Steps)-1]
		step.Tools, step.Images, step.Notes = slices.Clone(step.Tools), slices.Clone(step.Images), slices.Clone(step.Notes)
		return step
	}
	step := Step{Number: len(earlier) + len(c.result.Steps) + 1, Started: time.Now().UTC(), Sandbox: c.sandbox.ID}
	if len(c.result.Steps) > 0 {
		return step
	}
	step.Prompt, step.PromptImages = c.task.Prompt, c.task.Images
	if slices.ContainsFunc(earlier, ranCode) && earlier[len(earlier)-1].Sandbox != c.sandbox.ID {
		step.Prompt = withNotes(step.Prompt, newSandboxNote)
	}
	return step
}

// ranCode reports whether step may have left variables.
func ranCode(step Step) bool {
	return step.Action.Code != "" || step.Sandbox != "" && slices.ContainsFunc(step.Tools, func(use ToolUse) bool { return use.Name == pythonTool })
}
