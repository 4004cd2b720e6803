package agent

import (
	"maps"

	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// A gauge foresees the input tokens of a request, and errs on the high side. It
// trusts the provider's count for the texts that an earlier request held.
type gauge struct {
	sent map[string]int // how often that request held each text
	// Its input as the provider counted it and as we did.
	counted, estimated int
}

// templateTokens is room for what a chat template puts before the first message.
const templateTokens = 80

func (g *gauge) predict(req provider.Request) int {
	known, fresh, sent := 0, 0, maps.Clone(g.sent)
	for _, text := range inputTexts(req) {
		if sent[text] > 0 {
			sent[text]--
			known += estimate(text)
		} else {
			fresh += tokens.High(text) + 2*tokens.PerMessage
		}
	}
	if g.counted == 0 {
		return templateTokens + fresh
	}
	// What remains of a shortened history may be denser than what has gone.
	return min(g.counted, int(1.1*float64(g.counted)*float64(known)/float64(g.estimated))) + fresh
}

// account completes what a provider left out of reply, so that limits bind
// whatever the provider, and learns from the count of its input.
func (g *gauge) account(req provider.Request, reply *provider.Reply) {
	texts := inputTexts(req)
	reply.Attempts = max(reply.Attempts, 1)
	if reply.Usage.Input+reply.Usage.Output == 0 {
		reply.Usage.Input, reply.Usage.Estimated = estimate(texts...), true
		reply.Usage.Output = estimate(messageText(reply.Message)) + tokens.Estimate(reply.Message.Reasoning)
	}
	if reply.Attempts > 1 || reply.Usage.Input <= 0 { // the count may be a sum
		return
	}
	*g = gauge{sent: map[string]int{}, counted: reply.Usage.Input, estimated: estimate(texts...)}
	for _, text := range texts {
		g.sent[text]++
	}
}

// inputTexts returns each message and each tool of req as a text.
func inputTexts(req provider.Request) (texts []string) {
	for _, m := range req.Messages {
		texts = append(texts, messageText(m))
	}
	for _, spec := range req.Tools {
		texts = append(texts, spec.Name+" "+spec.Description+" "+string(spec.Schema))
	}
	return texts
}

func messageText(m provider.Message) string {
	text := m.Text
	for _, call := range m.Calls {
		text += " " + call.Name + " " + string(call.Args)
	}
	return text
}

func estimate(texts ...string) (n int) {
	for _, text := range texts {
		n += tokens.PerMessage + tokens.Estimate(text)
	}
	return n
}
