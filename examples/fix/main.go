// Fix has a model resolve an issue in a copy of a git repository. It prints the patch,
// and can commit it or open a pull request.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/agent/repo/saved"
	"github.com/agentsmith/agentsmith/bench/output"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/examples/internal/mcpflags"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

const usage = `Have a model resolve an issue in a git repository, and print the patch.

  fix --model PROVIDER:MODEL --repo DIR --issue FILE [--test CMD] [--output FILE] [--branch NAME]
  fix --model PROVIDER:MODEL --test 'go test ./...' 'Parse panics on an empty line'
  fix --model PROVIDER:MODEL --issue https://github.com/OWNER/NAME/issues/12 --pr
  fix --continue [RUN] ['Keep the old signature']

The work is done on a sandboxed copy, which leaves out .env, key files and what git ignores, except dependencies
and builds. Your files are never changed. GITHUB_TOKEN and GITEA_TOKEN stay outside the sandbox.
Unless flags say otherwise, the model may take 150 steps, 8,000,000 input tokens, 150,000 output tokens, 3,600 seconds
and, if its prices are known, $3.`

func main() { cli.Main("fix", usage, run) }

// A job is one run of the program.
type job struct {
	*cli.Program
	started time.Time

	// These are flags.
	repo, issueSource, branch                   string
	resume, pullRequest, noLocate, json, strict bool
	options                                     repo.CopyOptions
	patch                                       *output.File

	issue   repo.Issue
	dir     string // the repository on this machine
	forge   *forge.Client
	target  *forge.Target // of the pull request, if one is wanted
	runs    saved.Dir
	record  saved.Run
	unsaved bool // the user has been told that it cannot be saved
}

func run(ctx context.Context, p *cli.Program) error {
	j := &job{Program: p, started: time.Now(), patch: p.Output("")}
	p.StringVar(&j.repo, "repo", ".", "the repository's git URL, or the `DIR` in it where the tests run")
	p.StringVar(&j.issueSource, "issue", "", "`FILE` with the issue, - for standard input, or its URL on GitHub, Gitea or Forgejo; or give its text as an argument")
	p.AttachFlag(&j.issue.Images)
	p.StringVar(&j.options.Test, "test", "", "shell `COMMAND` that must succeed before a patch is accepted (default: detect the command, and accept a patch that breaks no test)")
	noTest := p.Bool("no-test", false, "run no tests, and accept a patch untested")
	seconds := p.Int("test-timeout", 600, "timeout in `SECONDS` for one test run or command")
	p.StringVar(&j.patch.Path, "output", "", "`FILE` for the patch, in place of standard output")
	p.StringVar(&j.branch, "branch", "", "commit an accepted patch to a new branch of this `NAME`")
	p.BoolVar(&j.pullRequest, "pr", false, "push the patch and open a pull request, which is a draft unless tests prove it")
	p.BoolVar(&j.resume, "continue", false, "continue the latest run here, or the run with the given ID, with the argument as feedback")
	p.BoolVar(&j.json, "json", false, "print the result as JSON, in place of the patch")
	p.BoolVar(&j.strict, "strict", false, "exit with status 3 if no patch is accepted")
	p.StringArrayVar(&j.options.Include, "include", nil, "copy the files that match `GLOB`, although git ignores them or they look secret")
	p.StringArrayVar(&j.options.Exclude, "exclude", nil, "leave the files that match `GLOB` out of the copy")
	p.BoolVar(&j.noLocate, "no-locate", false, "omit the list of suspect files and the tools locate, callers and callees")
	agents := p.AgentFlags()
	where := p.SandboxFlags()
	servers := mcpflags.Add(p)
	p.Parse(2)
	j.recall()
	p.Require(*seconds > 0, "--test-timeout must be more than 0")
	p.Require(!p.Changed("test") || strings.TrimSpace(j.options.Test) != "", "--test is empty")
	p.Require(!p.Changed("test") || !*noTest, "give --test or --no-test, not both")
	p.Require(!p.Changed("branch") || j.branch != "", "--branch is empty")
	p.Require(!j.json || j.patch.Path != "-", "--json and --output - would share standard output")
	j.options.FindTests, j.options.TestTimeout = !*noTest, cli.Seconds(float64(*seconds))
	runner := agents.Runner()
	runner.Hooks = agent.JoinHooks(runner.Hooks, console.Hooks(os.Stderr))
	p.Do(j.patch.Check)
	j.fetch(ctx)
	if p.Check() == nil && j.isProposed() {
		return j.showProposed()
	}
	runner.Tools = servers.Connect(ctx, mcpflags.RepoTools)
	return j.repair(ctx, where, runner)
}

func (j *job) repair(ctx context.Context, where *auto.Options, runner agent.Runner) error {
	if python := where.Config.Python; python != "" && where.Config.Image == "" && isTooOld(ctx, python) {
		j.options.Python, where.Config.Python = python, ""
	}
	executor, err := j.Start(ctx, where)
	if err != nil {
		return err
	}
	j.options.Config, j.options.PlainImage, j.options.OnStage = executor.Config, !j.Changed("image"), j.showStage
	work, err := repo.OpenCopy(ctx, executor.Opener, j.dir, j.options)
	if err != nil {
		return err
	}
	defer work.Close()
	if j.branch != "" && j.branch != j.record.Branch && !j.pullRequest {
		if err := work.CheckBranch(ctx, j.branch); err != nil {
			return err
		}
	}
	showStart(work, j.options.Test)
	if j.branch != "" || j.pullRequest {
		j.noteUncommitted(ctx)
	}
	if !j.noLocate {
		j.addSuspects(ctx, work, &runner)
	}
	j.issue.Replace = j.revises() != ""
	j.issue.OnStage, j.issue.OnTest, j.issue.OnStep = j.showStage, showTests, j.saveFix
	fix, err := work.Repair(ctx, runner, j.issue)
	switch {
	case fix.Run.Stop == "" && errors.Is(err, repo.ErrTestsCannotRun):
		return fmt.Errorf("%w\nInstall the project's dependencies first, or see --include, --python, --read, --env, --network and --image", err)
	case fix.Run.Stop == "": // the model was never called
		return err
	}
	return j.finish(ctx, work, fix, err)
}

// isTooOld reports whether an interpreter can serve the project's commands, but not run a sandbox.
func isTooOld(ctx context.Context, python string) bool {
	answer, _ := exec.CommandContext(ctx, python, "-I", "-c", "import sys; print(sys.version_info < (3, 8))").Output()
	return strings.TrimSpace(string(answer)) == "True" // the executor reports one that does not run
}

// addSuspects gives the issue its suspects, and the runner the tools of the
// code graph. A repository that cannot be indexed is repaired without them.
func (j *job) addSuspects(ctx context.Context, work *repo.Copy, runner *agent.Runner) {
	j.showStage("indexing the code")
	index, found, err := work.Survey(ctx, j.issue.Text, locate.Options{})
	if err != nil {
		row("Note", "the code could not be indexed, so the model gets no list of suspect files: %v", err)
		return
	}
	for _, tool := range index.Tools() { // a server's tool keeps its name
		if !slices.ContainsFunc(runner.Tools, func(t agent.Tool) bool { return t.Spec().Name == tool.Spec().Name }) {
			runner.Tools = append(runner.Tools, tool)
		}
	}
	j.issue.Hints = found.Suspects()
	var paths []string
	for _, f := range found.Files[:min(len(found.Files), 3)] {
		paths = append(paths, f.Path)
	}
	list("Suspects", paths)
	list("Note", found.Warnings)
}
