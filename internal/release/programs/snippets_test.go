package programs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"regexp"
	"testing"

	"github.com/tmc/langchaingo/llms"
	"go.temporal.io/sdk/client"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/bench/temporal"
	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/langchain"
	"github.com/agentsmith/agentsmith/provider/openai"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/containerd"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
	"github.com/agentsmith/agentsmith/sandbox/sandboxtest"
)

// The snippets need keys and servers, so they are compiled and not run. What a
// snippet leaves to its reader is a parameter, and what it defines is given to use.
func use(...any) {}

// README.md
func _(ctx context.Context) {
	model, err := openai.FromEnv("groq:qwen/qwen3-32b")
	use(err)
	box, err := rlimit.Open(ctx, sandbox.Config{})
	use(err)
	defer box.Close()

	stock := agent.NewTool("stock", "Units on hand for a product.",
		func(ctx context.Context, in struct {
			SKU string `json:"sku"`
		}) (int, error) {
			return map[string]int{"A1": 40, "B2": 3, "C3": 17}[in.SKU], nil
		})
	runner := agent.Runner{Provider: model, Executor: box, Tools: []agent.Tool{stock}}
	result, err := runner.Run(ctx, agent.Task{Prompt: "Which of A1, B2 and C3 runs out first?"})
	fmt.Println(result.Answer, err)
}

// docs/experiments.md and docs/report.md
func _(ctx context.Context, suite bench.Suite, model provider.Provider, file io.Writer) {
	db, err := store.Open(ctx, "experiments.db")
	use(err)
	defer db.Close()

	careful := bench.Scaffold{Name: "careful", Version: "1",
		Solve: func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
			task := a.Task()
			task.Instructions += " Try the edge cases first."
			return a.Run(ctx, task)
		}}

	summary, err := bench.Experiment{
		Suite:     suite,
		Models:    []bench.Model{{Name: "qwen", Provider: model}},
		Scaffolds: []bench.Scaffold{bench.CodeAct(), careful},
		Store:     db, Workers: 4, MaxDollars: 5,
	}.Run(ctx)
	use(summary, err)

	for result, err := range db.Results(ctx, store.Filter{Scaffolds: []string{"careful"}}) {
		use(result, err)
	}

	results := db.Results(ctx, store.Filter{Planned: true})
	use(report.HTML(file, results, report.Options{Title: "Nightly"}))
	comparisons, err := report.Compare(
		report.Side{Results: results, Runs: "oneshot"},
		report.Side{Results: results, Runs: "codeact"})
	use(comparisons, err)
}

// docs/extending.md
func _(ctx context.Context, box sandbox.Sandbox, myModel func(context.Context, []provider.Message) (string, error), confirm func(context.Context, json.RawMessage) bool) {
	model := provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
		text, err := myModel(ctx, req.Messages)
		return provider.Reply{
			Message: provider.Message{Role: provider.RoleAssistant, Text: text},
			Finish:  provider.FinishStop, Attempts: 1,
		}, err
	})

	type query struct {
		SKU  string `json:"sku" jsonschema_description:"a product code"`
		Days int    `json:"days,omitempty" jsonschema:"minimum=1,default=7"`
	}
	sold := agent.NewTool("sold", "Units sold lately.", func(ctx context.Context, q query) (int, error) {
		return q.Days, nil
	})
	runner := agent.Runner{Provider: model, Executor: audited{box}, Tools: []agent.Tool{sold}}

	tag := regexp.MustCompile(`(?s)<run>(.*?)</run>`)
	mine := extract.Func(func(_ context.Context, in extract.Input) (extract.Action, error) {
		if m := tag.FindStringSubmatch(in.Reply.Message.Text); m != nil {
			return extract.Action{Code: m[1]}, nil
		}
		return extract.Action{}, nil
	})
	runner.Extractor = extract.First(extract.Guard(mine), extract.Default())

	runner.Hooks.BeforeTool = func(ctx context.Context, call agent.ToolCall) (context.Context, error) {
		if call.Name == "refund" && !confirm(ctx, call.Args) {
			return nil, errors.New("the user declined")
		}
		return nil, nil
	}

	type forecast struct {
		SKU  string  `json:"sku"`
		Days float64 `json:"days_left"`
	}
	first, result, err := agent.Ask[forecast](ctx, runner, agent.Task{Prompt: "Which product runs out first?"})
	use(first, result, err)

	result, err = runner.Run(ctx, agent.Task{Prompt: "Load sales.csv."})
	use(err)
	use(runner.Run(ctx, agent.Task{Prompt: "Now plot it.", History: result.History()}))
}

type audited struct{ sandbox.Sandbox }

func (a audited) Exec(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	slog.InfoContext(ctx, "running", "source", code.Source)
	return a.Sandbox.Exec(ctx, code)
}

// docs/localization.md
func _(ctx context.Context, root *os.Root, runner agent.Runner, issue string) {
	index, err := locate.Build(ctx, root.FS(), locate.Options{})
	use(err)
	found, err := locate.Locator{}.Locate(ctx, index, issue)
	use(err)
	runner.Tools = append(runner.Tools, index.Tools()...)
	use(runner.Run(ctx, agent.Task{Prompt: issue + "\n\n" + found.Suspects()}))
}

// docs/many-machines.md
func _(ctx context.Context, client client.Client, db *store.DB, experiment bench.Experiment) {
	cluster := temporal.Cluster{Client: client, Store: db}
	use(cluster.Work(ctx, temporal.Worker{Slots: 4,
		Open: func(context.Context, temporal.Order) (bench.Experiment, error) { return experiment, nil },
	}))
	use(cluster.Run(ctx, experiment, temporal.Options{}))
}

// docs/mcp.md
func _(ctx context.Context, model provider.Provider, box sandbox.Sandbox, stock agent.Tool) {
	client, err := mcp.Connect(ctx, mcp.Config{Command: "python", Args: []string{"server.py"}})
	use(err)
	defer client.Close()
	runner := agent.Runner{Provider: model, Executor: box, Tools: client.Tools()}

	configs, err := mcp.LoadConfig("servers.json")
	use(err)
	clients, err := mcp.ConnectAll(ctx, configs)
	use(err)
	defer clients.Close()
	runner.Tools = append(clients.Tools("stock"), stock)
	use(runner)

	server := mcp.Server{Name: "warehouse", Tools: []agent.Tool{stock}}
	use(server.ServeStdio(ctx, os.Stdin, os.Stdout))
	listener, err := server.Listen(":8000")
	use(err, server.Serve(ctx, listener))
}

// docs/projects.md
func _(ctx context.Context, model provider.Provider, spec string) {
	library, err := project.NewLibrary(ctx, os.DirFS("docs"), project.LibraryOptions{})
	use(err)
	g := project.Generator{
		Runner:  agent.Runner{Provider: model},
		Tester:  project.Tester{Opener: rlimit.Options{}, Config: sandbox.Config{Python: ".venv/bin/python"}},
		Repairs: 3,
		Library: library,
	}
	result, err := g.Generate(ctx, spec)
	use(err, result.Files.Write("out"))
}

// docs/providers.md
func _(m, u string, ks []string, anthropicModel llms.Model, first, second provider.Provider) {
	use(openai.FromURL("qwen3:8b", "http://localhost:11434"))
	use(openai.New(openai.Config{Model: m, URL: u, Keys: ks}))
	use(langchain.New("claude", anthropicModel))

	prices, err := provider.LoadPrices("prices.json")
	use(err)
	recording, err := provider.OpenRecording("replies.jsonl")
	use(err, recording.Cache("main", provider.Fallback(provider.WithPrices(first, prices), provider.WithPrices(second, prices))))
}

// docs/repair.md
func _(ctx context.Context, model provider.Provider, dir, issue string) {
	work, err := repo.OpenCopy(ctx, sandbox.OpenerFunc(rlimit.Open), dir, repo.CopyOptions{
		Options: repo.Options{Test: "go test ./..."},
	})
	use(err)
	defer work.Close()
	fix, err := work.Repair(ctx, agent.Runner{Provider: model}, repo.Issue{Text: issue})
	fmt.Print(fix.Patch, err)
}

// docs/sandbox.md
func _(ctx context.Context, t *testing.T, opener sandbox.Opener, image string) {
	box, err := rlimit.Open(ctx, sandbox.Config{})
	use(err)
	defer box.Close()
	result, err := box.Exec(ctx, sandbox.Code{Source: "x = 6\nx * 7"})
	use(result.Value, err)
	result, err = box.Run(ctx, sandbox.Command{Args: []string{"git", "init"}})
	use(result, err)
	use(sandbox.ReadFile(ctx, box, "plot.png", 10<<20))

	use(sandbox.Config{Image: image, Mount: "/testbed", CommandEnv: []string{"PATH=/opt/miniconda3/envs/testbed/bin:/usr/bin:/bin"}})
	sandboxtest.Run(t, opener, sandbox.Config{Image: "python:3.12"})
}

// docs/swebench.md
func _(ctx context.Context, client *containerd.Client, patch string) {
	suite, err := swebench.Load(ctx, "lite", swebench.Options{Opener: client, RemoveImages: true})
	use(err)
	use(suite.Grade(ctx, bench.Submission{TaskID: "sympy__sympy-20590", Solution: patch}))
}
