// Service is a data analyst behind an HTTP API: each conversation has a sandbox
// into which files go and out of which plots come, and a person approves what
// the agent posts.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
	"github.com/agentsmith/agentsmith/sandbox"
)

const usage = `Serve an agent on loopback. For plots, --python must have pandas and matplotlib.

  service --model PROVIDER:MODEL --python VENV/bin/python [--port 8080]

  POST   /conversations                           open one: {"id": ID}
  PUT    /conversations/ID/files/NAME             put a file in its sandbox
  POST   /conversations/ID/messages               {"prompt": TEXT}; the reply is a JSON line for each event
  POST   /conversations/ID/approvals/APPROVAL     {"allow": true}
  GET    /conversations/ID/files/NAME             take a file out
  DELETE /conversations/ID                        close it

Reports that are approved go to standard output.`

func main() { cli.Main("service", run) }

func run(ctx context.Context, args []string) error {
	var (
		agents    cli.AgentFlags
		executors cli.SandboxFlags
		servers   mcpflags.Flags
	)
	fs := cli.NewFlags(usage)
	port := fs.Uint16("port", 8080, "`PORT` on 127.0.0.1; 0 picks one")
	most := fs.Int("max-conversations", 8, "at most `N` open conversations")
	idle := fs.Duration("idle", 15*time.Minute, "close a conversation that is unused, and refuse an approval that is unanswered, for this `DURATION`")
	agents.Register(fs)
	executors.Register(fs)
	servers.Register(fs)
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	if *most < 1 || *idle <= 0 {
		return cli.Usagef("--max-conversations and --idle must be more than 0")
	}
	runner, err := agents.Runner()
	if err != nil {
		return err
	}
	tools, clients, err := servers.Connect(ctx, reportTool)
	if err != nil {
		return err
	}
	defer clients.Close()
	runner.Tools = append(tools, postReport(os.Stdout))
	boxes, err := executors.Open(ctx)
	if err != nil {
		return err
	}
	defer boxes.Close()
	open := newRegistry(*most, *idle, func(ctx context.Context) (sandbox.Sandbox, error) { return boxes.Opener.Open(ctx, boxes.Config) })
	defer open.closeAll()
	return serve(ctx, *port, (&api{runner: runner, open: open}).handler())
}

func serve(ctx context.Context, port uint16, handler http.Handler) error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Serving at http://%s\n", listener.Addr())
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
