package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

const doctorUsage = `Try what an experiment needs, and say how to mend what fails.

  bench doctor [--model PROVIDER:MODEL...] [--executor NAME] [--db DB] [--temporal HOST:PORT]

Each model generates a few tokens, each executor runs code, and the database is opened.
With --executor auto, one working executor is enough. A warning says when a key's
limit on tokens, or a model's context, is too small for one request of a repair.`

// diagnose tries every part, so that one run shows all that is wrong.
func diagnose(ctx context.Context, p *cli.Program) error {
	db := dbFlag(p)
	models := p.ModelFlags()
	where := p.SandboxFlags()
	remote := addClusterFlags(p)
	p.Parse(0)
	if models.Given() {
		models.Models(false) // whose errors are those of the flags, and not of the keys
	}
	if err := p.Check(); err != nil {
		return err
	}
	var failure error
	tell := func(part string, f finding) {
		if f.err == nil {
			show.Line(os.Stdout, "ok    %s: %s", part, f.detail)
			for _, warning := range f.warnings {
				show.Line(os.Stdout, "warn  %s: %s", part, warning)
			}
			return
		}
		show.Line(os.Stdout, "FAIL  %s: %v\n      %s", part, f.err, f.advice)
		failure = errors.New("something needs mending")
	}

	if models.Given() {
		for _, m := range models.Models(true) {
			tell("model "+m.Name, checkModel(ctx, m.Provider))
		}
	} else {
		fmt.Println("-     model: not tried; name one with --model")
	}
	if err := p.Check(); err != nil {
		tell("model", finding{err: err, advice: "Keys come from the environment or from .env."})
	}

	names := []string{where.Name}
	if where.Name == "auto" {
		names = auto.Names()
	}
	beforeExecutors, oneWorks := failure, false
	for _, name := range names {
		where.Name = name
		f := checkExecutor(ctx, *where)
		if oneWorks && f.err != nil {
			show.Line(os.Stdout, "-     executor %s: not available: %v\n      %s", name, f.err, f.advice)
			continue
		}
		tell("executor "+name, f)
		if f.err == nil { // which makes up for those that failed
			failure, oneWorks = beforeExecutors, true
		}
	}

	tell("database", checkDB(ctx, *db))
	if remote.given() {
		tell("temporal", checkTemporal(ctx, remote))
	}
	return failure
}

// modelTime bounds the check of one model, which may have to load first.
const modelTime = 90 * time.Second

// A finding is what came of trying one part.
type finding struct {
	// detail says what worked. It counts only if err is nil.
	detail string
	// warnings say what a part that works is too small for.
	warnings []string
	// err says what did not, and advice how to mend it.
	err    error
	advice string
}

// checkModel has a model generate a few tokens.
func checkModel(ctx context.Context, p provider.Provider) finding {
	ctx, cancel := context.WithTimeout(ctx, modelTime)
	defer cancel()
	start := time.Now()
	reply, err := p.Complete(ctx, provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "Say OK."}}, MaxTokens: 16,
	})
	text := strings.TrimSpace(reply.Message.Text + reply.Message.Reasoning)
	switch {
	case errors.Is(err, provider.ErrAuth):
		return finding{err: err, advice: "Set the provider's key, such as GROQ_API_KEY, or LLM_API_KEY for a URL of your own."}
	case errors.Is(err, provider.ErrQuota):
		return finding{err: err, advice: "Wait for the quota to renew, add credit, add another key, or choose a model that the plan includes."}
	case errors.Is(err, provider.ErrRateLimit):
		return finding{err: err, advice: "Wait a minute, or add another key."}
	case errors.Is(err, provider.ErrBadRequest):
		return finding{err: err, advice: "Check the model's name and the provider's URL."}
	case err != nil:
		return finding{err: err, advice: "Check that the provider's URL is right and that its server is running."}
	case text == "" && reply.Usage.Reasoning == 0 && reply.Finish != provider.FinishLength: // hidden reasoning can take so few tokens
		return finding{err: errors.New("the reply is empty"), advice: "Check that the model is one for chat, and its server's chat template."}
	}
	cost := "its cost is unknown, so a cap on dollars needs prices"
	if reply.Usage.Dollars != nil {
		cost = "its cost is known"
	}
	return finding{detail: fmt.Sprintf("said %q in %.1f s; %s", clip.Line(text, 30), time.Since(start).Seconds(), cost), warnings: tooSmall(reply)}
}

// tooSmall names the limits in a reply that one request of a repair would pass. They
// are no failure, since the smaller tasks of other suites fit.
func tooSmall(reply provider.Reply) (warnings []string) {
	need := repo.RequestTokens()
	if a := reply.Allowance; a.Tokens > 0 && a.Tokens < need {
		warnings = append(warnings, fmt.Sprintf("the key's limit is %d tokens per %s, and one request of a repair takes about %d\n"+
			"      Small tasks will run. For repairs, choose a plan or a model with a higher limit: more keys or waiting will not help.", a.Tokens, a.Window, need))
	}
	if size := reply.ContextTokens; size > 0 && size < need {
		warnings = append(warnings, fmt.Sprintf("its context holds %d tokens, and one request of a repair takes about %d\n"+
			"      Small tasks will run. For repairs, choose a model with a larger context.", size, need))
	}
	return warnings
}

var startAdvice = map[string]string{
	"rlimit":     "It needs Linux with user namespaces or Landlock, and Python 3.8 or later (--python).",
	"containerd": "Start containerd, and run as a user who may use its socket.",
	"docker":     "Install Docker, and check that docker info works for this user.",
}

// checkExecutor starts an executor, opens a sandbox, and runs Python and a shell command in it.
func checkExecutor(ctx context.Context, o auto.Options) finding {
	executor, err := auto.Start(ctx, o)
	if err != nil {
		return finding{err: err, advice: startAdvice[o.Name]}
	}
	defer executor.Close()
	box, err := executor.Open(ctx)
	if err != nil {
		return finding{err: err, advice: "Check that Python 3.8 or later is there, or choose another executor."}
	}
	defer box.Close()
	if err := computed(box.Exec(ctx, sandbox.Code{Source: "print(6 * 7)"})); err != nil {
		return finding{err: fmt.Errorf("running Python: %w", err), advice: "Choose another interpreter or image."}
	}
	if err := computed(box.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", "echo $((6 * 7))"}, Merge: true})); err != nil {
		return finding{err: fmt.Errorf("running bash: %w", err), advice: "Install bash, or choose an image that has it."}
	}
	return finding{detail: fmt.Sprintf("ran %s and bash under %s", box.Info().Python, strings.Join(box.Info().Guards, ", "))}
}

func computed(r sandbox.Result, err error) error {
	if err == nil && strings.TrimSpace(r.Output) != "42" {
		err = fmt.Errorf("want 42, got %q", clip.Line(r.Output+r.Error, 300))
	}
	return err
}

// checkDB opens the database at path and reads from it. For one that does not
// exist yet it tries a scratch one, and leaves no file behind.
func checkDB(ctx context.Context, path string) finding {
	detail, advice := "opened", "Check the file's permissions, or name another with --db."
	if strings.Contains(path, "://") {
		advice = "Check that PostgreSQL is running, and the URL's user, password and database."
	} else if cli.MissingDB(path) {
		scratch, err := os.MkdirTemp(hostfs.ExistingParent(filepath.Dir(path)), ".doctor") // bench run makes the directories too
		if err != nil {
			return finding{err: err, advice: "Name a file in a directory that you can write to with --db."}
		}
		defer os.RemoveAll(scratch)
		detail, path = path+" does not exist yet, and can be made", filepath.Join(scratch, "trial.db")
	}
	db, err := store.Open(ctx, path)
	if err == nil {
		defer db.Close()
		_, err = db.Load(ctx, bench.Job{})
	}
	return finding{detail: detail, err: err, advice: advice}
}

// checkTemporal asks the server who works on the queue.
func checkTemporal(ctx context.Context, remote *clusterFlags) finding {
	cluster, err := remote.dial(ctx, nil)
	if err != nil {
		return finding{err: err, advice: "Start a server, as with temporal server start-dev, and check the address."}
	}
	defer cluster.Client.Close()
	queue, err := cluster.Client.DescribeTaskQueue(ctx, remote.queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	return finding{detail: fmt.Sprintf("%d workers have lately asked for tasks", len(queue.GetPollers())), err: err, advice: "Check --namespace."}
}
