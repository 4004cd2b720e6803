package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// toolSets are the tools that the flags ask for.
type toolSets struct {
	names   []string
	dir     string
	options repo.CopyOptions
}

func (s *toolSets) has(name string) bool { return slices.Contains(s.names, name) }

func (s *toolSets) check() error {
	unknown := func(name string) bool { return name != "python" && name != "mbpp" && name != "repo" }
	switch {
	case len(s.names) == 0 || slices.ContainsFunc(s.names, unknown):
		return cli.Usagef("--tools takes python, mbpp or repo")
	case !s.has("repo") && (s.dir+s.options.Test != "" || len(s.options.Include)+len(s.options.Exclude) > 0):
		return cli.Usagef("--repo, --test, --include and --exclude need --tools repo")
	case !s.has("repo"):
		return nil
	case s.has("mbpp") && s.options.Test != "":
		return cli.Usagef("--test and --tools mbpp would both serve run_tests")
	}
	if s.dir = cmp.Or(s.dir, os.Getenv("TESTBED_PATH")); s.dir == "" {
		return cli.Usagef("--tools repo needs --repo DIR or TESTBED_PATH")
	}
	if info, err := os.Stat(s.dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the repository %s is not a directory", s.dir)
	}
	return nil
}

// addTo gives server the tools, which last until release is called.
func (s *toolSets) addTo(ctx context.Context, server *mcp.Server, boxes *cli.Sandboxes) (release func(), err error) {
	if s.has("mbpp") {
		server.Tools = append(server.Tools, mbpp.RunTests(mbpp.Options{Opener: boxes.Opener, Config: boxes.Config}))
	}
	config, wrap := boxes.Config, func(tool agent.Tool) agent.Tool { return tool }
	release = func() {}
	if s.has("repo") {
		s.options.Config = config
		work, err := repo.OpenInPlace(ctx, boxes.Opener, s.dir, s.options)
		if err != nil {
			return nil, err
		}
		for _, note := range work.Notes {
			server.Logger.Info(note)
		}
		server.Tools = append(server.Tools, work.Tools()...)
		server.Resources, server.Prompts = []mcp.Resource{patchResource(work)}, []mcp.Prompt{fixPrompt()}
		config.Workspace, config.Mount, wrap, release = work.Dir, "/testbed", work.Wrap, func() { work.Close() }
	}
	if s.has("python") {
		server.OpenSession = func(ctx context.Context, _ mcp.SessionRequest) (mcp.Session, error) {
			box, err := boxes.Opener.Open(ctx, config)
			if err != nil {
				return mcp.Session{}, err
			}
			return mcp.Session{Tools: []agent.Tool{wrap(agent.PythonTool(&inTurn{box: box}))}, Close: box.Close}, nil
		}
	}
	return release, nil
}

func patchResource(r *repo.InPlace) mcp.Resource {
	return mcp.Resource{URI: "repo://patch", Name: "patch", Description: "All changes so far.", MIMEType: "text/x-diff",
		Read: func(ctx context.Context, _ string) ([]mcp.Content, error) {
			patch, err := r.Patch(ctx)
			return []mcp.Content{{Text: patch}}, err
		}}
}

//go:embed fix.tmpl
var fixText string

func fixPrompt() mcp.Prompt {
	return mcp.Prompt{Name: "fix", Description: "Resolve an issue in the repository.", Args: []mcp.PromptArg{{Name: "issue", Required: true}},
		Get: func(_ context.Context, args map[string]string) ([]provider.Message, error) {
			return []provider.Message{{Text: fixText}, {Text: args["issue"]}}, nil
		}}
}

// inTurn queues the calls that a client makes at once, as a sandbox runs one
// step at a time.
type inTurn struct {
	mu  sync.Mutex
	box sandbox.Executor
}

func (e *inTurn) Exec(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.box.Exec(ctx, code)
}
