// Fix has a model resolve an issue in a copy of a git repository, and prints the patch.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench/output"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

const usage = `Have a model resolve an issue in a git repository, and print the patch.

  fix --model PROVIDER:MODEL --repo DIR --issue FILE [--test CMD] [--output FILE] [--branch NAME]
  fix --model PROVIDER:MODEL --test 'go test ./...' 'Parse panics on an empty line'
  gh issue view 12 | fix --model PROVIDER:MODEL --test pytest | git apply

The work is done on a sandboxed copy, which leaves out .env, key files and what git ignores, but for dependencies
and builds. Your files are never changed.
Unless flags say otherwise, the model may take 150 steps, 8,000,000 input tokens, 150,000 output tokens, 3,600 seconds
and, if its prices are known, $3.`

const maxIssue = 1 << 20

func main() { cli.Main("fix", usage, run) }

func run(ctx context.Context, p *cli.Program) error {
	var options repo.CopyOptions
	issue := repo.Issue{OnTest: showTests}
	dir := p.String("repo", ".", "the repository, or the `DIR` in it where the tests run")
	issueFile := p.String("issue", "", "`FILE` with the issue, or - for standard input; or give its text as an argument")
	p.AttachFlag(&issue.Images)
	p.StringVar(&options.Test, "test", "", "shell `COMMAND` that must succeed before a patch is accepted")
	seconds := p.Int("test-timeout", 600, "at most so many `SECONDS` for the tests or another command")
	patch := p.Output("")
	p.StringVar(&patch.Path, "output", "", "`FILE` for the patch, in place of standard output")
	branch := p.String("branch", "", "commit an accepted patch to a new branch of this `NAME`")
	p.StringArrayVar(&options.Include, "include", nil, "copy the files that match `GLOB`, although git ignores them or they look secret")
	p.StringArrayVar(&options.Exclude, "exclude", nil, "leave the files that match `GLOB` out of the copy")
	noLocate := p.Bool("no-locate", false, "give the model no list of suspects, and not the tools locate, callers and callees")
	agents := p.AgentFlags()
	where := p.SandboxFlags()
	servers := mcpflags.Add(p)
	p.Parse(1)
	p.Require(*issueFile == "" || p.NArg() == 0, "give --issue or the issue's text, not both")
	p.Require(*seconds > 0, "--test-timeout must be more than 0")
	p.Require(!p.Changed("test") || strings.TrimSpace(options.Test) != "", "--test is empty")
	p.Require(!p.Changed("branch") || *branch != "", "--branch is empty")
	runner := agents.Runner()
	runner.Hooks = agent.JoinHooks(runner.Hooks, console.Hooks(os.Stderr))
	issue.Text = readIssue(ctx, p, *issueFile)
	p.Do(patch.Check)
	runner.Tools = servers.Connect(ctx, mcpflags.RepoTools)

	start := time.Now()
	executor, err := p.Start(ctx, where)
	if err != nil {
		return err
	}
	options.Config, options.PlainImage = executor.Config, !p.Changed("image")
	options.TestTimeout = cli.Seconds(float64(*seconds))
	work, err := repo.OpenCopy(ctx, executor.Opener, *dir, options)
	if err != nil {
		return err
	}
	defer work.Close()
	if *branch != "" {
		if err := work.CheckBranch(ctx, *branch); err != nil {
			return err
		}
	}
	if !*noLocate {
		addSuspects(ctx, work, &runner, &issue)
	}
	showStart(work, options.Test)
	fix, err := work.Repair(ctx, runner, issue)
	switch {
	case fix.Run.Stop == "" && errors.Is(err, repo.ErrTestsCannotRun):
		return fmt.Errorf("%w\nInstall the project's dependencies first, or see --include, --python, --read, --env, --network and --image", err)
	case fix.Run.Stop == "": // the model was never called
		return err
	}
	showEnd(work, fix, err, time.Since(start))
	return deliver(ctx, work, patch, repo.Commit{Branch: *branch, Message: fix.Message(issue), Patch: fix.Patch}, err)
}

// readIssue reads the issue from wherever it was given: with --issue, as the
// argument or in a pipe. Either of the first two may be a file or the text.
func readIssue(ctx context.Context, p *cli.Program, flag string) string {
	given := flag + p.Arg(0)
	if given == "" && !show.IsTerminal(os.Stdin) {
		given = "-"
	}
	info, err := os.Stat(given)
	isFile := given == "-" || err == nil && !info.IsDir()
	// After --issue, what is no sentence is the name of a file that is missing.
	isSentence := strings.ContainsAny(flag, " \n") && !slices.Contains([]string{".md", ".txt"}, filepath.Ext(flag))
	text := given
	if isFile || flag != "" && !isSentence {
		text = cli.Get(p, func() (string, error) { return textfile.ReadDocument(ctx, given, os.Stdin, maxIssue) })
	}
	p.Require(strings.TrimSpace(text) != "", "the issue is empty: give --issue FILE, its text as an argument, or pipe it in")
	return text
}

// addSuspects gives the issue its suspects, and the runner the tools of the
// code graph. A repository that cannot be indexed is repaired without them.
func addSuspects(ctx context.Context, work *repo.Copy, runner *agent.Runner, issue *repo.Issue) {
	index, found, err := locate.Survey(ctx, work.Sandbox, issue.Text, locate.Options{})
	if err != nil {
		row("Note", "going on without suspects: %v", err)
		return
	}
	for _, tool := range index.Tools() { // a server's tool keeps its name
		if !slices.ContainsFunc(runner.Tools, func(t agent.Tool) bool { return t.Spec().Name == tool.Spec().Name }) {
			runner.Tools = append(runner.Tools, tool)
		}
	}
	issue.Hints = found.Suspects()
	var paths []string
	for _, f := range found.Files[:min(len(found.Files), 3)] {
		paths = append(paths, f.Path)
	}
	list("Suspects", paths)
	list("Note", found.Warnings)
}

// deliver writes the patch, even of a run that failed, and commits one that was
// accepted. An issue left unsolved is no error of the program's.
func deliver(ctx context.Context, work *repo.Copy, file *output.File, commit repo.Commit, failure error) error {
	crashed := failure != nil && !errors.Is(failure, agent.ErrNoAnswer)
	if crashed && commit.Patch == "" {
		return failure
	}
	file.Partial = failure != nil
	err := file.WriteAll([]byte(commit.Patch))
	if err != nil {
		err = fmt.Errorf("writing the patch: %w", err)
	}
	switch {
	case crashed:
		return errors.Join(failure, err)
	case commit.Branch == "":
	case failure != nil:
		row("Branch", "not made, since no fix was accepted")
	default:
		hash, commitErr := work.Commit(ctx, commit)
		if commitErr != nil {
			return errors.Join(err, commitErr)
		}
		row("Branch", "%s, at %.12s", commit.Branch, hash)
	}
	return err
}
