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
type view struct {
	short, dropped int
	// So many of the oldest images are left out, of the actions' and of the user's.
	hiddenObserved, hiddenGiven int
}

// messages returns the system prompt, the steps and then the prompt of the next.
func (v view) messages(system string, steps []Step, next Step) []provider.Message {
	var t transcript
	if system != "" {
		t = transcript{{Role: provider.RoleSystem, Text: system}}
	}
	for i := range steps {
		step := &steps[i] // most of a long run is dropped, and is not worth a copy
		if step.Prompt != "" || len(step.PromptImages) > 0 {
			t.user(withImages(step.Prompt, step.PromptImages, &v.hiddenGiven))
		}
		if i >= v.dropped {
			t.step(*step, i < v.short, &v.hiddenObserved)
			continue
		}
		v.hiddenObserved -= len(step.Images) // which were hidden before the step was dropped
		if i == v.dropped-1 {
			t.user(provider.Message{Text: fmt.Sprintf("[The conversation up to step %d is left out to save space.]", v.dropped)})
		}
	}
	t.user(withImages(next.Prompt, next.PromptImages, &v.hiddenGiven))
	return t
}

// A transcript keeps to the order of roles that the strictest providers need.
type transcript []provider.Message

// user adds what the user says, which may follow neither itself nor a tool.
func (t *transcript) user(m provider.Message) {
	if m.Text == "" {
		return
	}
	if n := len(*t); n > 0 && (*t)[n-1].Role == provider.RoleUser {
		last := &(*t)[n-1]
		last.Text, last.Images = last.Text+"\n\n"+m.Text, append(last.Images, m.Images...)
		return
	} else if n > 0 && (*t)[n-1].Role == provider.RoleTool {
		*t = append(*t, provider.Message{Role: provider.RoleAssistant, Text: "Understood."})
	}
	m.Role = provider.RoleUser
	*t = append(*t, m)
}

// step adds a reply and its observation, or the result of each native call. See
// withImages for hidden.
func (t *transcript) step(step Step, short bool, hidden *int) {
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
		if step.Outcome == OutcomeAnswered && step.Action.Code == "" && len(step.Action.Calls)+len(step.Notes) == 0 {
			return // the reply was the answer, and there is nothing to observe
		}
		step.Output = shorten(step.Output)
		m := withImages(step.Observation(), step.Images, hidden)
		m.Text = observationLabel + "\n" + orNothing(m.Text)
		t.user(m)
		return
	}
	*t = append(*t, said)
	images := step.Images
	for i, call := range said.Calls {
		output, own := "Not run.", 0
		if i < len(step.Tools) {
			output, own = shorten(step.Tools[i].text()), min(max(step.Tools[i].ImageCount, 0), len(images))
		}
		if i == len(said.Calls)-1 {
			output, own = withNotes(output, step.Notes...), len(images)
		}
		m := withImages(output, images[:own], hidden)
		m.Role, m.CallID, m.Text = provider.RoleTool, call.ID, orNothing(m.Text)
		*t, images = append(*t, m), images[own:]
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
	if u.Pending {
		return "No result: the call was left waiting for a decision."
	}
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
