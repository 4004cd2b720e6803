package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/internal/schema"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/internal/timelimit"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A conversation is the state of one run.
type conversation struct {
	Runner // with its defaults filled in
	task   Task
	result Result

	tools        map[string]Tool
	specs        []provider.ToolSpec // of the tools and final_answer
	answerSchema *schema.Validator
	sandbox      sandbox.Info
	window       window
	budget       budget
	held         heldAnswer
	// modest is set while replies are bounded by modestReply, to fit the context.
	modest bool

	// Of the step under way.
	evidence evidence
	assumed  []string // notes on its calls
}

// prepare checks the runner and the task, and reserves the executor.
func (c *conversation) prepare(ctx context.Context) (release func(), err error) {
	if c.Provider == nil {
		return nil, errors.New("Runner.Provider is nil")
	}
	if strings.TrimSpace(c.task.Prompt) == "" && len(c.task.History) == 0 {
		return nil, errors.New("the task has no prompt")
	}
	if c.Limits, err = c.Limits.withDefaults(); err != nil {
		return nil, err
	}
	if c.task.Schema != nil {
		if c.answerSchema, err = schema.Compile(c.task.Schema); err != nil {
			return nil, fmt.Errorf("bad Task.Schema: %w", err)
		}
	}
	if c.Extractor == nil {
		c.Extractor = extract.Default()
	}
	if c.Native {
		c.Executor = nil
	}
	if box, ok := c.Executor.(interface{ Info() sandbox.Info }); ok {
		c.sandbox = box.Info()
	}
	if err := c.indexTools(); err != nil {
		return nil, err
	}
	c.window.tokens = c.Limits.ContextTokens
	c.budget = budget{Limits: c.Limits, warned: map[Stop]bool{}}
	c.budget.Time = cmp.Or(c.Limits.Time, timelimit.From(ctx))
	c.result.System, err = renderPrompt(cmp.Or(c.Prompt, defaultPrompt), promptData{
		Python: c.Executor != nil, Native: c.Native, Tools: manual(c.specs),
		Imports: importList(c.sandbox.Imports), Instructions: strings.TrimSpace(c.task.Instructions), Example: strings.TrimSpace(c.task.Example),
		Steps: c.Limits.Steps, Budget: c.budget.String(),
	})
	if reserver, ok := c.Executor.(sandbox.Reserver); ok && err == nil {
		return reserver.Reserve()
	}
	return func() {}, err
}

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
		c.tools[spec.Name], c.specs = tool, append(c.specs, spec)
	}
	c.specs = append(c.specs, answerSpec(c.task.Schema, c.Native))
	return nil
}

func (c *conversation) newStep() Step {
	step := Step{Number: len(c.result.Earlier) + len(c.result.Steps) + 1, Started: time.Now().UTC(), Sandbox: c.sandbox.ID}
	if len(c.result.Steps) > 0 {
		return step
	}
	step.Prompt = c.task.Prompt
	if earlier := c.result.Earlier; len(earlier) > 0 {
		ranCode := slices.ContainsFunc(earlier, func(s Step) bool { return s.Action.Code != "" })
		if ranCode && earlier[len(earlier)-1].Sandbox != c.sandbox.ID {
			step.Prompt = withNotes(step.Prompt, []string{
				"This is a new sandbox. The variables, functions and imports of earlier steps are gone, and their files may be too."})
		}
	}
	return step
}
