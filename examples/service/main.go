// Service is a data analyst behind an HTTP API: each conversation has a sandbox
// into which files go and out of which plots come, and a person approves what
// the agent posts. Conversations and approvals outlast the process.
package main

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
	"github.com/agentsmith/agentsmith/internal/cachedir"
)

const usage = `Serve an agent on loopback. For plots, --python must have pandas and matplotlib.

  service --model PROVIDER:MODEL --python VENV/bin/python [--port 8080] [--data DIR]

  POST   /conversations                           open one: {"id": ID}
  PUT    /conversations/ID/files/NAME             put a file in its sandbox
  POST   /conversations/ID/messages               {"prompt": TEXT}; the reply is a JSON line for each event
  POST   /conversations/ID/approvals/APPROVAL     {"allow": true}
  GET    /conversations/ID                        the last answer, or the approval that is pending
  GET    /conversations/ID/files/NAME             take a file out
  DELETE /conversations/ID                        close it

Reports that are approved go to standard output.`

func main() { cli.Main("service", usage, run) }

func run(ctx context.Context, p *cli.Program) (err error) {
	s := &service{life: ctx}
	port := p.Uint16("port", 8080, "`PORT` on 127.0.0.1; 0 picks one")
	p.StringVar(&s.dir, "data", "", "`DIR` that holds the conversations (default: one for each port, in the cache folder)")
	p.Int64Var(&s.most, "max-conversations", 8, "at most `N` open conversations")
	p.DurationVar(&s.idle, "idle", 15*time.Minute, "close a conversation that is unused, and refuse an approval that is unanswered, for this `DURATION`")
	agents, where, servers := p.AgentFlags(), p.SandboxFlags(), mcpflags.Add(p)
	p.Parse(0)
	p.Require(s.most >= 1 && s.idle > 0, "--max-conversations and --idle must be more than 0")
	if s.dir == "" {
		s.dir = cli.Get(p, func() (string, error) { return cachedir.Path(filepath.Join("service", fmt.Sprint(*port))) })
	}
	s.runner = agents.Runner()
	s.runner.Chat, s.runner.Tools = true, servers.Connect(ctx, reportTool)
	listener := cli.Open(p, func() (net.Listener, error) { return net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port)) })
	s.executor, err = p.Start(ctx, where)
	if err != nil {
		return err
	}
	defer s.byID.Range(func(_, c any) bool {
		_ = c.(*conversation).close(false) // all of it has been saved
		return true
	})
	s.reopen()
	cli.Logf("Serving at http://%s", listener.Addr())
	return cli.Serve(ctx, listener, s.handler())
}
