// Mcpserver offers a sandbox with Python, a shell and files, the MBPP test runner or the repository
// tools to any MCP client.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"net"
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

const usage = `Serve tools over MCP, on the standard streams or over streamable HTTP at /mcp.

  mcpserver --tools python                          a sandbox for each client: Python, a shell and files
  mcpserver --tools mbpp                            run_tests(code, test_list)
  mcpserver --tools repo --repo DIR [--test CMD]    read, search, edit and test DIR, in place

The repository tools see no .env, no key, no ignored file and none of DIR's .git. Their limits suit a build,
unless a flag sets them.
An address other than loopback needs a bearer token in MCP_TOKEN.`

func main() { cli.Main("mcpserver", usage, run) }

func run(ctx context.Context, p *cli.Program) (err error) {
	var options repo.CopyOptions
	server := mcp.Server{Token: os.Getenv("MCP_TOKEN"), Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	sets := p.StringSlice("tools", nil, "the `SETS` to serve, with commas between: python, mbpp, repo")
	repoFlag := p.String("repo", "", "the repository's `DIR` (default $TESTBED_PATH)")
	p.StringVar(&options.Test, "test", "", "shell `COMMAND` that runs the repository's tests (default: one is looked for)")
	p.StringArrayVar(&options.Include, "include", nil, "show the files that match `GLOB`, although git ignores them or they look secret")
	p.StringArrayVar(&options.Exclude, "exclude", nil, "hide the files that match `GLOB`")
	addr := p.String("http", "", "serve HTTP at `ADDR`, such as :8000, which means 127.0.0.1:8000")
	p.IntVar(&server.MaxSessions, "max-clients", 16, "at most `N` clients with a Python sandbox")
	where := p.SandboxFlags()
	p.LimitFlags(&where.Config.Limits)
	p.Parse(0)
	has := func(set string) bool { return slices.Contains(*sets, set) }
	unknown := func(set string) bool { return set != "python" && set != "mbpp" && set != "repo" }
	dir := cmp.Or(*repoFlag, os.Getenv("TESTBED_PATH"))
	p.Require(server.MaxSessions >= 1, "--max-clients must be more than 0")
	p.Require(len(*sets) > 0 && !slices.ContainsFunc(*sets, unknown), "--tools takes python, mbpp or repo")
	p.Require(has("repo") || *repoFlag+options.Test == "" && len(options.Include)+len(options.Exclude) == 0, "--repo, --test, --include and --exclude need --tools repo")
	p.Require(!has("mbpp") || options.Test == "", "--test and --tools mbpp would both serve run_tests")
	p.Require(!has("repo") || dir != "", "--tools repo needs --repo DIR or TESTBED_PATH")
	if info, err := os.Stat(dir); has("repo") && (err != nil || !info.IsDir()) {
		p.Fail(fmt.Errorf("the repository %s is not a directory", dir))
	}
	var listener net.Listener
	if *addr != "" && p.Check() == nil { // first, so that a bad address costs no copy of the repository
		listener, err = server.Listen(*addr)
		if err != nil {
			return fmt.Errorf("--http (a token goes in MCP_TOKEN): %w", err)
		}
		defer listener.Close()
	}

	executor, err := p.Start(ctx, where)
	if err != nil {
		return err
	}
	if has("mbpp") {
		server.Tools = append(server.Tools, mbpp.RunTests(mbpp.Options{Opener: executor.Opener, Config: executor.Config}))
	}
	wrap := func(tool agent.Tool) agent.Tool { return tool }
	if has("repo") {
		options.Config, options.PlainImage = executor.Config, !p.Changed("image")
		options.FindTests, options.TestTimeout = !has("mbpp"), executor.Config.Limits.Time // MBPP has a run_tests of its own
		work, err := repo.OpenInPlace(ctx, executor.Opener, dir, options)
		if err != nil {
			return err
		}
		defer work.Close()
		addRepo(&server, work)
		// Python then works in the repository too, and its changes reach the user's files.
		executor.Config.Workspace, executor.Config.Mount = work.Dir, "/testbed"
		wrap = work.Wrap
	}
	if has("python") {
		server.OpenSession = func(ctx context.Context, _ mcp.SessionRequest) (mcp.Session, error) {
			box, err := executor.Open(ctx)
			if err != nil {
				return mcp.Session{}, err
			}
			var tools []agent.Tool
			if !has("repo") { // whose shell and files are those of the same workspace
				tools, err = repo.WorkspaceTools(ctx, box)
			}
			if err != nil {
				return mcp.Session{}, errors.Join(err, box.Close())
			}
			return mcp.Session{Tools: append(tools, wrap(agent.PythonTool(&queued{Sandbox: box}))), Close: box.Close}, nil
		}
	}
	if listener == nil {
		return server.ServeStdio(ctx, os.Stdin, os.Stdout)
	}
	cli.Logf("Serving at http://%s/mcp", listener.Addr())
	return server.Serve(ctx, listener)
}

//go:embed fix.tmpl
var fixText string

// addRepo gives server the tools of a repository, its patch as a resource, and a prompt to fix it.
func addRepo(server *mcp.Server, work *repo.InPlace) {
	for _, note := range work.Notes {
		server.Logger.Info(note)
	}
	server.Tools = append(server.Tools, work.Tools()...)
	server.Resources = []mcp.Resource{{URI: "repo://patch", Name: "patch", Description: "All changes so far.", MIMEType: "text/x-diff",
		Read: func(ctx context.Context, _ string) ([]mcp.Content, error) {
			patch, err := work.Patch(ctx)
			return []mcp.Content{{Text: patch}}, err
		}}}
	server.Prompts = []mcp.Prompt{{Name: "fix", Description: "Resolve an issue in the repository.", Args: []mcp.PromptArg{{Name: "issue", Required: true}},
		Get: func(_ context.Context, args map[string]string) ([]provider.Message, error) {
			return []provider.Message{{Text: fixText}, {Text: args["issue"]}}, nil
		}}}
}

// queued lines up the calls that a client makes at once, as a sandbox runs one
// step at a time.
type queued struct {
	sandbox.Sandbox
	mu sync.Mutex
}

func (q *queued) Exec(ctx context.Context, code sandbox.Code) (sandbox.Result, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.Sandbox.Exec(ctx, code)
}
