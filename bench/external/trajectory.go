package external

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

const (
	// maxText and maxImages bound what is kept of one prompt or observation.
	maxText, maxImages = 256 << 10, 10
	// unseen stands for the result of a call that no request has held.
	unseen = "(The agent did not show its model this result.)"
)

// A trajectory makes steps of an agent's requests. The host sees no action run, so what
// came of a reply is whatever follows it in a later request.
type trajectory struct {
	system string
	steps  []agent.Step
	// asked is the request of the latest step, and replied is when that got its reply.
	asked   []provider.Message
	replied time.Time
}

// next returns the step that a request begins, and gives an earlier one its observation.
// It also restores the replies among the messages.
func (t *trajectory) next(messages []provider.Message) agent.Step {
	step := agent.Step{Number: len(t.steps) + 1, Started: time.Now().UTC()}
	last, source := t.restore(messages)
	news := messages[last+1:]
	if n := len(t.asked); n > last && n <= len(messages) && slices.EqualFunc(t.asked, messages[:n], sameMessage) {
		// The agent has dropped the latest reply, as one that it could not read.
		news, source = messages[n:], len(t.steps)-1
	}
	if source >= 0 && t.steps[source].Outcome == "" {
		t.observe(&t.steps[source], news)
	} else { // another conversation, as of a sub-agent or after a summary
		step.Prompt, step.PromptImages = t.prompt(news)
	}
	if n := len(t.steps); n > 0 && t.steps[n-1].Duration == 0 {
		t.steps[n-1].Duration = time.Since(t.replied)
	}
	return step
}

// restore gives each reply among the messages what its provider needs back and the agent
// was never sent, such as signatures. It returns the index of the last assistant's message
// and that of its step, or -1 for either.
func (t *trajectory) restore(messages []provider.Message) (last, source int) {
	last, source = -1, -1
	// From the end, since a model may say the same twice and an agent drops old messages first.
	earlier := t.steps
	for i, m := range slices.Backward(messages) {
		if m.Role != provider.RoleAssistant {
			continue
		}
		at := len(earlier) - 1
		for at >= 0 && !isReply(m, earlier[at].Reply.Message) {
			at--
		}
		if last < 0 {
			last, source = i, at
		}
		if at >= 0 {
			said := earlier[at].Reply.Message
			messages[i].State, messages[i].Reasoning, earlier = said.State, said.Reasoning, earlier[:at]
		}
	}
	return last, source
}

// isReply reports whether m, from an agent, is a reply of its model's. Agents rewrite the
// text beside calls, and the layout of arguments.
func isReply(m, reply provider.Message) bool {
	if len(m.Calls) == 0 {
		return len(reply.Calls) == 0 && strings.TrimSpace(m.Text) == strings.TrimSpace(reply.Text)
	}
	return slices.ContainsFunc(reply.Calls, func(c provider.Call) bool { return c.ID == m.Calls[0].ID && c.Name == m.Calls[0].Name })
}

func sameMessage(a, b provider.Message) bool {
	return a.Role == b.Role && a.Text == b.Text && a.CallID == b.CallID && len(a.Calls) == len(b.Calls)
}

// observe records the messages that follow a step's reply.
func (t *trajectory) observe(step *agent.Step, news []provider.Message) {
	var texts []string
	for _, m := range news {
		images := m.Images[:min(len(m.Images), maxImages-len(step.Images))]
		step.Images = append(step.Images, images...)
		i := slices.IndexFunc(step.Action.Calls, func(c provider.Call) bool { return c.ID == m.CallID })
		if i >= 0 {
			step.Tools[i].Output, step.Tools[i].ImageCount = clip.Middle(m.Text, maxText), len(images)
		} else if len(step.Tools) > 0 { // beside results, a trajectory has room for other text only in notes
			step.Notes = clip.Notes(step.Notes, clip.Middle(m.Text, maxText))
			continue
		}
		texts = append(texts, m.Text)
	}
	step.Output, step.Outcome = clip.Middle(strings.Join(texts, "\n"), maxText), agent.OutcomeOK
}

// prompt returns the text and the images of messages that follow no reply of the model's.
func (t *trajectory) prompt(messages []provider.Message) (string, []provider.Image) {
	var system, texts []string
	var images []provider.Image
	for _, m := range messages {
		if m.Role == provider.RoleSystem {
			system = append(system, m.Text)
		} else {
			texts, images = append(texts, m.Text), append(images, m.Images...)
		}
	}
	own := clip.Middle(strings.Join(system, "\n\n"), maxText)
	if len(t.steps) == 0 {
		t.system = own
	} else if own != "" && own != t.system {
		texts = slices.Insert(texts, 0, own)
	}
	return clip.Middle(strings.Join(texts, "\n\n"), maxText), slices.Clone(images[:min(len(images), maxImages)])
}

// add records a step that has its reply, and returns that as the agent is to get it.
func (t *trajectory) add(step agent.Step, asked []provider.Message) provider.Reply {
	said := &step.Reply.Message
	said.Calls = slices.Clone(said.Calls)
	for i, c := range said.Calls {
		c.ID = cmp.Or(c.ID, fmt.Sprintf("call_%d_%d", step.Number, i+1))
		said.Calls[i] = c
		step.Tools = append(step.Tools, agent.ToolUse{ID: c.ID, Name: c.Name, Args: c.Args, Output: unseen})
	}
	step.Action = extract.Action{Calls: said.Calls}
	if len(said.Calls) > 0 {
		step.Action.Thought = strings.TrimSpace(said.Text)
	}
	t.steps, t.asked, t.replied = append(t.steps, step), asked, time.Now()
	return step.Reply
}

// close gives an outcome to the steps that have none, for a run that has ended with err.
func (t *trajectory) close(err error) {
	for i := range t.steps {
		t.steps[i].Outcome = cmp.Or(t.steps[i].Outcome, agent.OutcomeOK)
	}
	if len(t.steps) == 0 {
		return
	}
	last := &t.steps[len(t.steps)-1]
	last.Duration = cmp.Or(last.Duration, time.Since(t.replied))
	if err == nil {
		last.Outcome = agent.OutcomeAnswered
	} else {
		last.Error = clip.Middle(err.Error(), 4000)
	}
}
