package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

const (
	observationLabel = "Observation:"
	// shortBytes is what remains of a shortened observation.
	shortBytes = 300
)

// A view turns steps into messages. The steps before index short have their
// output shortened; those before index dropped keep only the user's prompts.
type view struct{ short, dropped int }

// messages returns the system prompt, the steps and then the user's next prompt.
func (v view) messages(system string, steps []Step, prompt string) []provider.Message {
	var t transcript
	if system != "" {
		t = transcript{{Role: provider.RoleSystem, Text: system}}
	}
	for i, step := range steps {
		t.user(step.Prompt)
		if i >= v.dropped {
			t.step(step, i < v.short)
		} else if i == v.dropped-1 {
			t.user(fmt.Sprintf("[The conversation up to step %d is left out to save space.]", v.dropped))
		}
	}
	t.user(prompt)
	return t
}

// A transcript keeps to the order of roles that the strictest providers need.
type transcript []provider.Message

// user adds what the user says, which may follow neither itself nor a tool.
func (t *transcript) user(text string) {
	if text == "" {
		return
	}
	if n := len(*t); n > 0 && (*t)[n-1].Role == provider.RoleUser {
		(*t)[n-1].Text += "\n\n" + text
		return
	} else if n > 0 && (*t)[n-1].Role == provider.RoleTool {
		*t = append(*t, provider.Message{Role: provider.RoleAssistant, Text: "Understood."})
	}
	*t = append(*t, provider.Message{Role: provider.RoleUser, Text: text})
}

// step adds a reply and its observation, or the result of each native call.
func (t *transcript) step(step Step, short bool) {
	shorten := func(output string) string {
		if short && len(output) > 2*shortBytes {
			return clip.Middle(output, shortBytes)
		}
		return output
	}
	said := step.Reply.Message
	said.Role, said.Text = provider.RoleAssistant, cmp.Or(step.Action.Text, said.Text)
	if short && step.Outcome == OutcomeUnusable {
		said.Text = shorten(said.Text)
	}
	if !answersNatively(step) {
		if len(said.Calls) > 0 { // no provider accepts a call without its result
			said.Calls, said.State, said.Text = nil, nil, joinLines(said.Text, step.Source())
		}
		if strings.TrimSpace(said.Text) == "" {
			said.Text = "(empty reply)"
		}
		*t = append(*t, said)
		step.Output = shorten(step.Output)
		t.user(observationLabel + "\n" + orNothing(step.Observation()))
		return
	}
	*t = append(*t, said)
	for i, call := range said.Calls {
		output := "Not run."
		if i < len(step.Tools) {
			output = shorten(step.Tools[i].text())
		}
		if i == len(said.Calls)-1 {
			output = withNotes(output, step.Notes...)
		}
		*t = append(*t, provider.Message{Role: provider.RoleTool, CallID: call.ID, Text: orNothing(output)})
	}
}

// answersNatively reports whether the step's action is its native calls.
func answersNatively(step Step) bool {
	calls := step.Reply.Message.Calls
	return len(calls) > 0 && step.Action.Code == "" &&
		slices.EqualFunc(calls, step.Action.Calls, func(a, b provider.Call) bool { return a.ID == b.ID && a.ID != "" })
}

// text returns the outcome of a call as the model reads it.
func (u ToolUse) text() string {
	if u.Failed {
		return "Error: " + u.Output
	}
	return u.Output
}

// orNothing keeps an observation from being blank.
func orNothing(output string) string {
	if strings.TrimSpace(output) == "" {
		return "(no output)"
	}
	return output
}

// withNotes puts each note on a line after output.
func withNotes(output string, notes ...string) string {
	lines := []string{output}
	for _, note := range notes {
		lines = append(lines, "Note: "+note)
	}
	return joinLines(lines...)
}

// joinLines puts each part that is not empty on lines of its own.
func joinLines(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, strings.TrimSuffix(part, "\n"))
		}
	}
	return strings.Join(kept, "\n")
}
