// Workspace serves a web page in which to import a repository, watch its repair and review it.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/provider/models"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

const usage = `Serve a web page in which to import a repository, watch its repair and review it.

  workspace [--model PROVIDER:MODEL] [--addr HOST:PORT] [--data DIR] [--db experiments.db]

Open the address that is printed. Its token admits whoever has it, so keep it to yourself.
Without --model, the page offers a provider whose key is set, or a running Ollama. Suspects need no model.
The flags for limits set those that the page starts from.`

func main() { cli.Main("workspace", usage, run) }

func run(ctx context.Context, p *cli.Program) error {
	var o web.Options
	addr := p.String("addr", "127.0.0.1:8390", "`HOST:PORT` to serve on; port 0 picks one")
	p.StringVar(&o.Data, "data", "", "`DIR` for the jobs and the clones (default: workspace, in the cache folder)")
	p.StringArrayVar(&o.Hosts, "hostname", nil, "a further `NAME` by which the page is reached, as through a proxy")
	p.Float64Var(&o.DailyCap, "daily-cap", 0, "at most so many `DOLLARS` a day, for all jobs (default 20)")
	p.IntVar(&o.Workers, "workers", 2, "run `N` jobs at once")
	p.IntVar(&o.Queue, "queue", 32, "let at most `N` jobs wait")
	db := p.String("db", "", "show the experiments in this SQLite file or postgres:// URL, as `DB`")
	agents, where := p.AgentFlags(), p.SandboxFlags()
	p.Parse(0)
	host, port, err := net.SplitHostPort(*addr)
	p.Require(err == nil, "--addr %s: want HOST:PORT, such as 127.0.0.1:8390", *addr)
	p.Require(!p.Changed("daily-cap") || o.DailyCap > 0 && !math.IsInf(o.DailyCap, 0), "--daily-cap must be more than 0")
	p.Require(o.Workers > 0 && o.Queue > 0, "--workers and --queue must be more than 0")
	p.Require(!p.Changed("data") || o.Data != "", "--data is empty")
	if host == "" { // other machines are served only if that is spelled out
		host = "127.0.0.1"
	}
	if o.Data == "" {
		o.Data = cli.Get(p, func() (string, error) { return cachedir.Path("workspace") })
	}
	o.Models, o.Provider = agents.Offer(ctx)
	o.Runner = agent.Runner{Prompt: agents.Settings.Prompt, Sampling: agents.Settings.Sampling, Limits: agents.Settings.Limits, Hooks: p.Hooks()}
	if *db != "" {
		p.RequireDB(*db)
		results := cli.Open(p, func() (*store.DB, error) { return store.Open(ctx, *db) })
		source := models.Source{Prices: cli.Get(p, agents.Prices)}
		o.Results = report.Priced(results.Results(ctx, store.Filter{Planned: true}), source.Pricer())
	}
	listener := cli.Open(p, func() (net.Listener, error) { return listen(net.JoinHostPort(host, port)) })
	p.Do(func() error { return addSandbox(ctx, p, where, &o) })
	if net.ParseIP(host) == nil {
		o.Hosts = append(o.Hosts, host)
	}
	handler := cli.Open(p, func() (*web.Handler, error) { return web.Open(o) })
	if err := p.Check(); err != nil {
		return err
	}
	return serve(ctx, listener, handler)
}

func listen(addr string) (net.Listener, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w\nIf the workspace is not running already, choose another address with --addr", err)
	}
	return listener, nil
}

// addSandbox starts the executor. On a machine that has none, the page still finds suspects.
func addSandbox(ctx context.Context, p *cli.Program, where *auto.Options, o *web.Options) error {
	executor, err := auto.Start(ctx, *where)
	if errors.Is(err, rlimit.ErrUnconfined) && !p.Changed("executor") {
		cli.Logf("There is no sandbox here, so the page can only find suspects: %v", err)
		o.Opener = sandbox.OpenerFunc(func(context.Context, sandbox.Config) (sandbox.Sandbox, error) { return nil, err })
		return nil
	} else if err != nil {
		return err
	}
	cli.Open(p, func() (*auto.Executor, error) { return executor, nil })
	o.Opener, o.Config, o.PlainImage = executor.Opener, executor.Config, !p.Changed("image")
	return nil
}

func serve(ctx context.Context, listener net.Listener, handler *web.Handler) error {
	at := *listener.Addr().(*net.TCPAddr)
	if !at.IP.IsLoopback() {
		cli.Logf("Other machines can reach %s, and the token and your code travel unencrypted. An ssh tunnel to 127.0.0.1 is safer.", &at)
	}
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	fmt.Printf("http://%s/?token=%s\n", &at, handler.Token())
	return cli.Serve(ctx, listener, handler)
}
