// Fix has a model resolve an issue in a copy of a git repository, and prints the patch.
package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
)

func main() { cli.Main("fix", run) }

func run(ctx context.Context, args []string) error {
	var f flags
	if err := f.parse(args); err != nil {
		return err
	}
	runner, err := f.agent.Runner()
	if err != nil {
		return err
	}
	runner.Hooks = cli.LiveView(os.Stderr)
	issue := repo.Issue{OnTest: showTests}
	if issue.Text, err = f.issueText(ctx); err != nil {
		return err
	}
	if err := cli.CheckOutput(f.output); err != nil {
		return err
	}
	tools, clients, err := f.servers.Connect(ctx, mcpflags.RepoTools)
	if err != nil {
		return err
	}
	defer clients.Close()
	runner.Tools = tools

	start := time.Now()
	boxes, err := f.executors.Open(ctx)
	if err != nil {
		return err
	}
	defer boxes.Close()
	f.copy.Config = boxes.Config
	work, err := repo.OpenCopy(ctx, boxes.Opener, f.dir, f.copy)
	if err != nil {
		return err
	}
	defer work.Close()
	if f.branch != "" {
		if err := work.CheckBranch(ctx, f.branch); err != nil {
			return err
		}
	}
	if !f.noLocate {
		addSuspects(ctx, work.Sandbox, &runner, &issue)
	}
	showStart(work, f.copy.Test)

	fix, err := work.Repair(ctx, runner, issue)
	if fix.Run.Stop == "" { // the model was never called
		return advise(err)
	}
	showEnd(work, fix, err, time.Since(start))
	return f.deliver(ctx, work, issue, fix, err)
}

// deliver writes the patch, even of a run that failed, and commits one that was accepted.
func (f *flags) deliver(ctx context.Context, work *repo.Copy, issue repo.Issue, fix repo.Fix, failure error) error {
	broke := failure != nil && !errors.Is(failure, agent.ErrNoAnswer)
	if broke && fix.Patch == "" {
		return failure
	}
	err := writePatch(f.output, fix.Patch, failure == nil)
	switch {
	case broke:
		return errors.Join(failure, err)
	case f.branch == "":
		return err
	case failure != nil:
		row("Branch", "not made, since no fix was accepted")
		return err
	}
	return errors.Join(err, f.commit(ctx, work, issue, fix))
}

func (f *flags) commit(ctx context.Context, work *repo.Copy, issue repo.Issue, fix repo.Fix) error {
	hash, err := work.Commit(ctx, repo.Commit{Branch: f.branch, Message: fix.Message(issue), Patch: fix.Patch})
	if err == nil {
		row("Branch", "%s, at %.12s", f.branch, hash)
	}
	return err
}
