package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/agentsmith/agentsmith/bench/mine"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

const mineUsage = `Turn a repository's history into tasks, or resume that.

  bench mine --repo DIR --test CMD --output tasks.jsonl [--since DATE] [--limit N]

A commit that changes both code and tests becomes a task if some test fails before it and passes after it, twice alike.
Run the tasks with: bench run --suite swebench --tasks tasks.jsonl --repos DIR
With --untested in place of --test, nothing is run, and the fixes become tasks for the suite locbench alone.`

func mineTasks(ctx context.Context, p *cli.Program) error {
	o := mine.Options{OnCommit: mine.Progress(os.Stderr), Notify: func(note string) { cli.Logf("%s", note) }}
	p.StringVar(&o.Repo, "repo", ".", "`DIR` of the git clone, which is only read")
	p.StringVar(&o.Test, "test", "", "shell `COMMAND` that runs the tests, such as pytest or \"go test ./...\"")
	p.BoolVar(&o.Untested, "untested", false, "run no tests, and keep each commit whose message says that it is a fix")
	p.StringVar(&o.Output, "output", "", "`FILE` that the tasks are added to")
	since := p.String("since", "", "only commits written on this `DATE` or later, as 2025-06-30")
	p.IntVar(&o.Limit, "limit", 0, "stop when the file holds `N` tasks (default: all)")
	p.StringVar(&o.JUnit, "junit", "", "`GLOB` of the JUnit XML reports that the tests write, for other runners")
	p.StringVar(&o.Setup, "setup", "", "shell `COMMAND` to run first in each checkout; the tasks keep it")
	seconds := p.Float64("test-timeout", 0, "at most so many `SECONDS` for one run of the tests (default: ten times HEAD's, from 120 to 1800)")
	p.IntVar(&o.Workers, "workers", 1, "test `N` commits at once")
	p.BoolVar(&o.NoIssues, "no-issues", false, "ask no forge for issues, and state every task by its commit message")
	where := p.SandboxFlags()
	p.Parse(0)
	p.Require((o.Test != "" || o.Untested) && o.Output != "", "give --test and --output")
	p.Require(!o.Untested || o.Test+o.JUnit+o.Setup == "", "--untested runs nothing, so it goes with none of --test, --junit and --setup")
	p.Require(o.Workers >= 1 && (*seconds > 0 || !p.Changed("test-timeout")) && (o.Limit >= 1 || !p.Changed("limit")),
		"--limit, --workers and --test-timeout must be more than 0")
	if *since != "" {
		date, err := time.Parse(time.DateOnly, *since)
		p.Require(err == nil, "--since %q: want a date such as 2025-06-30", *since)
		o.Since = date
	}
	if err := p.Check(); err != nil {
		return err
	}
	if !o.Untested {
		where.ProjectPython = true
		executor, err := p.Start(ctx, where)
		if err != nil {
			return err
		}
		o.Opener, o.Config, o.TestTimeout = executor.Opener, executor.Config, cli.Seconds(*seconds)
	}
	summary, err := mine.Run(ctx, o)
	if err == nil || summary.Done > 0 {
		fmt.Print(summary)
	}
	if err == nil && summary.Tasks == 0 {
		return errors.New("no commit has become a task")
	}
	return err
}
