package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A finding is what came of trying one part of an experiment's setup.
type finding struct {
	// detail says what worked.
	detail string
	// err says what did not, and advice how to mend it.
	err    error
	advice string
}

// checkModel has a model generate a few tokens.
func checkModel(ctx context.Context, p provider.Provider) finding {
	start := time.Now()
	reply, err := p.Complete(ctx, provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "Say OK."}}, MaxTokens: 16,
	})
	text := strings.TrimSpace(reply.Message.Text + reply.Message.Reasoning)
	switch {
	case err != nil:
		return finding{err: err, advice: modelAdvice(err)}
	case text == "" && reply.Usage.Reasoning == 0 && reply.Finish != provider.FinishLength:
		return finding{err: errors.New("the reply is empty"), advice: "Check that the model is one for chat, and its server's chat template."}
	}
	cost := "its cost is unknown, so a cap on dollars needs prices"
	if reply.Usage.Dollars != nil {
		cost = "its cost is known"
	}
	return finding{detail: fmt.Sprintf("said %q in %.1f s; %s", clip.Line(text, 30), time.Since(start).Seconds(), cost)}
}

func modelAdvice(err error) string {
	switch {
	case errors.Is(err, provider.ErrAuth):
		return "Set the provider's key, such as GROQ_API_KEY, or LLM_API_KEY for a URL of your own."
	case errors.Is(err, provider.ErrQuota):
		return "Wait for the quota to renew, add credit, or add another key."
	case errors.Is(err, provider.ErrRateLimit):
		return "Wait a minute, or add another key."
	case errors.Is(err, provider.ErrBadRequest):
		return "Check the model's name and the provider's URL."
	}
	return "Check that the provider's URL is right and that its server is running."
}

// checkExecutor opens a sandbox and runs Python and a shell command in it.
func checkExecutor(ctx context.Context, opener sandbox.Opener, config sandbox.Config) finding {
	box, err := opener.Open(ctx, config)
	if err != nil {
		return finding{err: err, advice: "Check that Python 3.8 or later is there, or choose another executor."}
	}
	defer box.Close()
	result, err := box.Exec(ctx, sandbox.Code{Source: "print(6 * 7)"})
	if err := computed(result, err); err != nil {
		return finding{err: fmt.Errorf("running Python: %w", err), advice: "Choose another interpreter or image."}
	}
	result, err = box.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", "echo $((6 * 7))"}, Merge: true})
	if err := computed(result, err); err != nil {
		return finding{err: fmt.Errorf("running bash: %w", err), advice: "Install bash, or choose an image that has it."}
	}
	info := box.Info()
	return finding{detail: fmt.Sprintf("ran %s and bash under %s", info.Python, strings.Join(info.Guards, ", "))}
}

func computed(r sandbox.Result, err error) error {
	if err == nil && strings.TrimSpace(r.Output) != "42" {
		err = fmt.Errorf("want 42, got %q", clip.Line(r.Output+r.Error, 300))
	}
	return err
}
