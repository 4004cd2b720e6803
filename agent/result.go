package agent

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/pytext"
	"github.com/agentsmith/agentsmith/provider"
)

// A Result is the record of a run. Its JSON form, the trajectory, carries a
// version, and later releases read it. It holds each distinct image once.
type Result struct {
	// Answer is set if Stop is [StopAnswer].
	Answer Value `json:"answer,omitempty"`
	Stop   Stop  `json:"stop"`
	// Pending lists the calls that wait for a decision, those of sub-agents included.
	Pending []Pending `json:"pending,omitempty"`
	// State is set if the run can be resumed, and holds what resuming needs besides the
	// steps, such as the results of its calls. Store it unchanged, out of the reach of
	// those who talk to the agent.
	State json.RawMessage `json:"state,omitempty"`
	// System is the system prompt.
	System string `json:"system,omitempty"`
	// Earlier is the task's History, and Steps are the steps of this run.
	Earlier []Step `json:"earlier,omitempty"`
	Steps   []Step `json:"steps"`
	// Usage, Requests and Waited sum the model calls of this run's [Budget]: its
	// own, with retries and a call that failed, and those of the runs and the calls
	// of [Complete] within it. Waited is the time spent on rate limits.
	Usage    provider.Usage `json:"usage"`
	Requests int            `json:"requests"`
	Waited   time.Duration  `json:"waited_ns,omitempty"`
	Duration time.Duration  `json:"duration_ns"`
}

// History returns the whole conversation, for the [Task] that continues it.
func (r Result) History() []Step { return slices.Concat(r.Earlier, r.Steps) }

// Messages returns the whole conversation as a model reads it, unshortened, from
// the system prompt to the last observation. They are made from the steps, so a
// stored trajectory holds nothing twice.
func (r Result) Messages() []provider.Message { return view{}.messages(r.System, r.History(), Step{}) }

// A Step is one reply of the model and what came of it.
type Step struct {
	// Number counts from 1 through the whole conversation.
	Number  int       `json:"number"`
	Started time.Time `json:"started"`
	// Prompt is what the user said before this step. It is set on the first
	// step of a run.
	Prompt string `json:"prompt,omitempty"`
	// PromptImages are those that the user gave with it.
	PromptImages []provider.Image `json:"prompt_images,omitempty"`
	// Reply holds the model's text, tokens, latency and attempts.
	Reply  provider.Reply `json:"reply"`
	Action extract.Action `json:"action"`
	// Output is what the action printed, returned or raised, as the model
	// reads it.
	Output string `json:"output,omitempty"`
	// Images are those that the action produced, as the model is shown them.
	Images []provider.Image `json:"images,omitempty"`
	// Notes tell the model what else happened: what was assumed about its
	// reply, or why its answer was refused.
	Notes []string `json:"notes,omitempty"`
	// Tools lists the action's calls. Of those that code makes, the first 100
	// and those of sub-agents are kept, with long arguments and outputs shortened.
	Tools   []ToolUse `json:"tools,omitempty"`
	Outcome Outcome   `json:"outcome"`
	// Error says why the run ended in this step, if it did so without an answer.
	Error string `json:"error,omitempty"`
	// Duration is the time that the action took.
	Duration time.Duration `json:"duration_ns"`
	// Sandbox is the ID of the sandbox that holds the step's variables.
	Sandbox string `json:"sandbox,omitempty"`
}

// An Outcome sums up a step.
type Outcome string

// The outcomes of a step.
const (
	OutcomeOK        Outcome = "ok"
	OutcomeFailed    Outcome = "failed"   // the action raised, was cut short or was vetoed
	OutcomeUnusable  Outcome = "unusable" // the reply held no action
	OutcomeRefused   Outcome = "refused"  // the answer was not accepted, or was held back
	OutcomeAnswered  Outcome = "answered"
	OutcomeSuspended Outcome = "suspended" // the action waits for a decision
	OutcomeNoReply   Outcome = "no_reply"  // the run ended first; only hooks see such a step
)

// A ToolUse is a call of a tool and how it ended.
type ToolUse struct {
	// ID is the call's [ToolCall.ID].
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
	// Output is the result as text, or the error if Failed is set.
	Output string `json:"output,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Pending reports that the run was suspended at this call, which has no result.
	Pending bool `json:"pending,omitempty"`
	// Run is the run of a sub-agent; see [AsTool]. Its usage is part of its caller's.
	Run *Result `json:"run,omitempty"`
	// ImageCount is how many of the step's Images the call added.
	ImageCount int `json:"image_count,omitempty"`
}

// Source returns the step's action as Python, tool calls included.
func (s Step) Source() string {
	lines := []string{s.Action.Code}
	for _, call := range s.Action.Calls {
		lines = append(lines, pytext.Call(call.Name, call.Args))
	}
	if len(s.Action.Answer) > 0 {
		lines = append(lines, finalAnswer+"(answer="+pytext.Literal(s.Action.Answer)+")")
	}
	return joinLines(lines...)
}

// Observation returns what the model is told about the step: its output and
// its notes.
func (s Step) Observation() string {
	if s.Outcome == OutcomeSuspended { // it is read only if the conversation goes on without it
		return withNotes(s.Output, append(slices.Clip(s.Notes), joinLines("This step was suspended at a call that needs a decision, and did not finish.", callsMade(s)))...)
	}
	if s.Outcome == OutcomeOK && len(s.Images) == 0 {
		return withNotes(orNothing(s.Output), s.Notes...)
	}
	return withNotes(s.Output, s.Notes...)
}
