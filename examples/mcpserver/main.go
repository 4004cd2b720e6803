// Mcpserver offers a Python sandbox, the MBPP test runner or the repository
// tools to any MCP client.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/mcp"
)

const usage = `Serve tools over MCP, on the standard streams or over streamable HTTP at /mcp.

  mcpserver --tools python                          a sandbox for each client, whose variables persist
  mcpserver --tools mbpp                            run_tests(code, test_list)
  mcpserver --tools repo --repo DIR [--test CMD]    read, search, edit and test DIR, in place

The tools see no .env, no key, no ignored file and none of DIR's .git.
An address other than loopback needs a bearer token in MCP_TOKEN.`

func main() { cli.Main("mcpserver", run) }

func run(ctx context.Context, args []string) error {
	var sets toolSets
	var executors cli.SandboxFlags
	server := mcp.Server{Token: os.Getenv("MCP_TOKEN"), Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	fs := cli.NewFlags(usage)
	fs.StringSliceVar(&sets.names, "tools", nil, "the `SETS` to serve, with commas between: python, mbpp, repo")
	fs.StringVar(&sets.dir, "repo", "", "the repository's `DIR` (default $TESTBED_PATH)")
	fs.StringVar(&sets.options.Test, "test", "", "shell `COMMAND` that runs the repository's tests")
	fs.StringArrayVar(&sets.options.Include, "include", nil, "show the files that match `GLOB`, although git ignores them or they look secret")
	fs.StringArrayVar(&sets.options.Exclude, "exclude", nil, "hide the files that match `GLOB`")
	addr := fs.String("http", "", "serve HTTP at `ADDR`, such as :8000, which means 127.0.0.1:8000")
	fs.IntVar(&server.MaxSessions, "max-clients", 16, "at most `N` clients with a Python sandbox")
	executors.Register(fs)
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	if server.MaxSessions < 1 {
		return cli.Usagef("--max-clients must be more than 0")
	}
	sets.options.PlainImage = !fs.Changed("image")
	if err := sets.check(); err != nil {
		return err
	}
	serve := func() error { return server.ServeStdio(ctx, os.Stdin, os.Stdout) }
	if *addr != "" {
		listener, err := server.Listen(*addr)
		if err != nil {
			return fmt.Errorf("--http (a token goes in MCP_TOKEN): %w", err)
		}
		defer listener.Close()
		serve = func() error {
			fmt.Fprintf(os.Stderr, "Serving at http://%s/mcp\n", listener.Addr())
			return server.Serve(ctx, listener)
		}
	}
	boxes, err := executors.Open(ctx)
	if err != nil {
		return err
	}
	defer boxes.Close()
	release, err := sets.addTo(ctx, &server, boxes)
	if err != nil {
		return err
	}
	defer release()
	return serve()
}
