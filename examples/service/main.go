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

	"golang.org/x/sync/semaphore"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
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

func main() { cli.Main("service", usage, run) }

func run(ctx context.Context, p *cli.Program) error {
	port := p.Uint16("port", 8080, "`PORT` on 127.0.0.1; 0 picks one")
	most := p.Int("max-conversations", 8, "at most `N` open conversations")
	idle := p.Duration("idle", 15*time.Minute, "close a conversation that is unused, and refuse an approval that is unanswered, for this `DURATION`")
	agents := p.AgentFlags()
	where := p.SandboxFlags()
	servers := mcpflags.Add(p)
	p.Parse(0)
	p.Require(*most >= 1 && *idle > 0, "--max-conversations and --idle must be more than 0")
	runner := agents.Runner()
	runner.Tools = append(servers.Connect(ctx, reportTool), postReport(os.Stdout))
	executor, err := p.Start(ctx, where)
	if err != nil {
		return err
	}
	open := &registry{executor: executor, idle: *idle, slots: semaphore.NewWeighted(int64(*most)), byID: map[string]*conversation{}}
	defer open.closeAll()

	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		return err
	}
	cli.Logf("Serving at http://%s", listener.Addr())
	server := &http.Server{Handler: (&api{runner: runner, open: open}).handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
