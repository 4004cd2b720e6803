// Package doctor tries the parts that an experiment needs, and says how to mend
// those that fail. Where a setting is at fault, the advice calls it by its flag in
// the program bench.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/output"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

// modelTime bounds the check of one model, which may have to load first.
const modelTime = 90 * time.Second

// A Finding is what came of trying one part.
type Finding struct {
	// Detail says what worked. It counts only if Err is nil.
	Detail string
	// Err says what did not, and Advice how to mend it.
	Err    error
	Advice string
}

// Model has a model generate a few tokens.
func Model(ctx context.Context, p provider.Provider) Finding {
	ctx, cancel := context.WithTimeout(ctx, modelTime)
	defer cancel()
	start := time.Now()
	reply, err := p.Complete(ctx, provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "Say OK."}}, MaxTokens: 16,
	})
	text := strings.TrimSpace(reply.Message.Text + reply.Message.Reasoning)
	switch {
	case errors.Is(err, provider.ErrAuth):
		return Finding{Err: err, Advice: "Set the provider's key, such as GROQ_API_KEY, or LLM_API_KEY for a URL of your own."}
	case errors.Is(err, provider.ErrQuota):
		return Finding{Err: err, Advice: "Wait for the quota to renew, add credit, or add another key."}
	case errors.Is(err, provider.ErrRateLimit):
		return Finding{Err: err, Advice: "Wait a minute, or add another key."}
	case errors.Is(err, provider.ErrBadRequest):
		return Finding{Err: err, Advice: "Check the model's name and the provider's URL."}
	case err != nil:
		return Finding{Err: err, Advice: "Check that the provider's URL is right and that its server is running."}
	case text == "" && reply.Usage.Reasoning == 0 && reply.Finish != provider.FinishLength: // hidden reasoning can take so few tokens
		return Finding{Err: errors.New("the reply is empty"), Advice: "Check that the model is one for chat, and its server's chat template."}
	}
	cost := "its cost is unknown, so a cap on dollars needs prices"
	if reply.Usage.Dollars != nil {
		cost = "its cost is known"
	}
	return Finding{Detail: fmt.Sprintf("said %q in %.1f s; %s", clip.Line(text, 30), time.Since(start).Seconds(), cost)}
}

var startAdvice = map[string]string{
	"rlimit":     "It needs Linux with user namespaces or Landlock, and Python 3.8 or later (--python).",
	"containerd": "Start containerd, and run as a user who may use its socket.",
	"docker":     "Install Docker, and check that docker info works for this user.",
}

// Executor starts an executor, opens a sandbox, and runs Python and a shell command in it.
func Executor(ctx context.Context, o auto.Options) Finding {
	executor, err := auto.Start(ctx, o)
	if err != nil {
		return Finding{Err: err, Advice: startAdvice[o.Choices()[0]]}
	}
	defer executor.Close()
	box, err := executor.Open(ctx)
	if err != nil {
		return Finding{Err: err, Advice: "Check that Python 3.8 or later is there, or choose another executor."}
	}
	defer box.Close()
	if err := computed(box.Exec(ctx, sandbox.Code{Source: "print(6 * 7)"})); err != nil {
		return Finding{Err: fmt.Errorf("running Python: %w", err), Advice: "Choose another interpreter or image."}
	}
	if err := computed(box.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", "echo $((6 * 7))"}, Merge: true})); err != nil {
		return Finding{Err: fmt.Errorf("running bash: %w", err), Advice: "Install bash, or choose an image that has it."}
	}
	return Finding{Detail: fmt.Sprintf("ran %s and bash under %s", box.Info().Python, strings.Join(box.Info().Guards, ", "))}
}

func computed(r sandbox.Result, err error) error {
	if err == nil && strings.TrimSpace(r.Output) != "42" {
		err = fmt.Errorf("want 42, got %q", clip.Line(r.Output+r.Error, 300))
	}
	return err
}

// Database opens the database at path and reads from it. For one that does not
// exist yet it tries a scratch one, and leaves no file behind.
func Database(ctx context.Context, path string) Finding {
	detail, advice := "opened", "Check the file's permissions, or name another with --db."
	if strings.Contains(path, "://") {
		advice = "Check that PostgreSQL is running, and the URL's user, password and database."
	} else if store.Missing(path) {
		scratch, err := os.MkdirTemp(output.ExistingParent(filepath.Dir(path)), ".doctor") // bench run makes the directories too
		if err != nil {
			return Finding{Err: err, Advice: "Name a file in a directory that you can write to with --db."}
		}
		defer os.RemoveAll(scratch)
		detail, path = path+" does not exist yet, and can be made", filepath.Join(scratch, "trial.db")
	}
	db, err := store.Open(ctx, path)
	if err == nil {
		defer db.Close()
		_, err = db.Load(ctx, bench.Job{})
	}
	return Finding{Detail: detail, Err: err, Advice: advice}
}
