package bench

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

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
			return a.Run(ctx, agent.Task{Prompt: a.Problem.Statement, Instructions: answerForm(a.Problem.Language)})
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
	block := extract.Block(language)
	return extract.Func(func(ctx context.Context, in extract.Input) (action extract.Action, err error) {
		if language != "" {
			action, err = block.Extract(ctx, in)
		} else if in.Reply.Finish != provider.FinishLength {
			action.Code = strings.TrimSpace(in.Reply.Message.Text)
		}
		if action.Code != "" {
			action.Code, action.Calls = "", []provider.Call{answerCall(action.Code)}
		}
		return action, err
	})
}

func answerCall(answer string) provider.Call {
	return provider.Call{Name: "final_answer", Args: json.RawMessage(`{"answer":` + string(agent.Text(answer)) + `}`)}
}
