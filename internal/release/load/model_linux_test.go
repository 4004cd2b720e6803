package load

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/provider"
)

// reply answers req with text, and counts and prices it as a provider does.
func reply(req provider.Request, text string) provider.Reply {
	return provider.Reply{
		Message: provider.Message{Role: provider.RoleAssistant, Text: text}, Finish: provider.FinishStop, Model: "scripted",
		Usage: provider.Usage{Input: bytesIn(req) / 4, Output: len(text) / 4, Dollars: new(0.0001)}, Attempts: 1, Origin: provider.OriginScript,
	}
}

func bytesIn(req provider.Request) (n int) {
	for _, m := range req.Messages {
		n += len(m.Text)
	}
	return n
}

func python(code string) string {
	return "Thought: I will look at the next part.\n```python\n" + code + "\n```"
}

// A walker is a model that prints 2 KB in each step, and answers in the last. Unlike
// a providertest.Script it keeps no request, which would be most of the memory.
type walker struct {
	steps int
	// first, if set, is the code of the first step.
	first string

	taken, sent int
}

func (w *walker) Complete(_ context.Context, req provider.Request) (provider.Reply, error) {
	w.taken++
	w.sent += bytesIn(req)
	code := fmt.Sprintf(`for line in range(40): print(f"{line}:     total = add(total, rows[%d].amount)  # sum")`, w.taken)
	switch {
	case w.taken >= w.steps:
		code = `final_answer("done")`
	case w.taken == 1 && w.first != "":
		code = w.first
	}
	return reply(req, python(code)), nil
}
