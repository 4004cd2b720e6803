// Generate has a model write a tested Python project from a specification.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/show"
)

const usage = `Write a Python project from a specification, run its tests in a sandbox, and repair it.

  generate --spec FILE --output DIR --model PROVIDER:MODEL [--python PATH] [--docs DIR]

DIR must be new or empty. The interpreter needs pytest and whatever the project imports.
--with adds packages to it; those that the model asks for are never installed.
If the tests never pass, the best version is written all the same.`

const maxSpecBytes = 256 << 10

func main() { cli.Main("generate", usage, run) }

func run(ctx context.Context, p *cli.Program) error {
	var g project.Generator
	specFile := p.String("spec", "", "`FILE` with the specification, or - for standard input")
	p.AttachFlag(&g.Images)
	dir := p.String("output", "", "new or empty `DIR` for the project")
	p.IntVar(&g.Repairs, "repairs", 3, "hand a failure back to the model at most `N` times")
	seconds := p.Float64("test-timeout", 60, "at most so many `SECONDS` for one run of the tests")
	docs := p.String("docs", "", "`DIR` of documents and code, of which the nearest passages go to the model")
	embedModel := p.String("embed-model", "", "also rank --docs by the embeddings of this `PROVIDER:MODEL`")
	embedURL := p.String("embed-url", "", "base `URL` at which --embed-model is a plain model name")
	agents := p.AgentFlags()
	where := p.SandboxFlags()
	p.Parse(0)
	// The first version takes a step, and so does each repair.
	if steps := agents.Settings.Limits.Steps; steps > 0 && (steps <= g.Repairs || !p.Changed("repairs")) {
		g.Repairs = steps - 1
	}
	p.Require(*specFile != "" && *dir != "", "name the specification with --spec FILE and the project's folder with --output DIR")
	p.Require(g.Repairs >= 0 && g.Repairs <= 1000, "--repairs must be from 0 to 1000")
	p.Require(*seconds > 0, "--test-timeout must be more than 0")
	p.Require((*embedURL == "" || *embedModel != "") && (*embedModel == "" || *docs != ""), "--embed-url needs --embed-model, which needs --docs")
	g.Runner = agents.Runner()
	g.Runner.Hooks = agent.JoinHooks(g.Runner.Hooks, agent.Hooks{AfterStep: showStep})
	spec := p.ReadDocument(ctx, "specification", *specFile, maxSpecBytes)
	p.Do(func() error { return checkFolder(*dir) })
	if *docs != "" {
		g.Library = cli.Get(p, func() (*project.Library, error) { return library(ctx, *docs, *embedModel, *embedURL) })
	}
	where.Config.Limits.Time = cli.Seconds(*seconds)
	executor, err := p.Start(ctx, where)
	if err != nil {
		return err
	}
	g.Tester = project.Tester{Opener: executor.Opener, Config: executor.Config}
	if err := g.Tester.Ready(ctx); err != nil {
		return fmt.Errorf("%w\nname a virtualenv's interpreter with --python, or an image with --image", err)
	}

	start := time.Now()
	result, err := g.Generate(ctx, spec)
	if errors.Is(err, agent.ErrNoAnswer) {
		cli.Logf("Stopped: %s", err)
		if limit := cli.Limit(result.Trajectory); limit != "" && result.Trajectory.Stop != agent.StopSteps { // --repairs sets those
			cli.Logf("That is %s.", limit)
		}
		err = nil
	}
	return errors.Join(err, deliver(p, result, *dir, time.Since(start)))
}

// checkFolder reports, before any token is spent, that dir cannot take a project.
func checkFolder(dir string) error {
	if err := project.CheckEmpty(dir); err != nil {
		return err
	}
	parent := hostfs.ExistingParent(dir)
	probe, err := os.MkdirTemp(parent, ".generate")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", parent, errors.Unwrap(err))
	}
	return os.Remove(probe)
}

// library reads the documents in dir.
func library(ctx context.Context, dir, embedModel, embedURL string) (_ *project.Library, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("--docs: %s is not a folder", dir)
	}
	var options project.LibraryOptions
	if embedModel != "" {
		options.Embedder, err = cli.Source().Embedder(embedModel, embedURL)
		if err != nil {
			return nil, err
		}
	}
	library, err := project.LoadLibrary(ctx, dir, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return library, nil
}

// showStep says how a version fared. The verdict follows the notes on the reply's form.
func showStep(_ context.Context, step agent.Step) error {
	if step.Outcome == agent.OutcomeNoReply {
		return nil
	}
	outcome := "its tests pass"
	if step.Outcome != agent.OutcomeAnswered && len(step.Notes) > 0 {
		outcome, _, _ = strings.Cut(step.Notes[min(len(step.Action.Notes), len(step.Notes)-1)], "\n")
		outcome = strings.TrimPrefix(outcome, "Your answer was not accepted: ")
	}
	cli.Logf("Version %d: %s", step.Number, clip.Line(outcome, 300))
	return nil
}

// deliver writes the best project, even of a run that failed, and describes it.
func deliver(p *cli.Program, r project.Result, dir string, took time.Duration) error {
	if r.Files == nil {
		cli.Logf("No project was written.")
		return nil
	}
	if err := r.Files.Write(dir); err != nil {
		// The folder has changed since it was checked, and the project has been paid for.
		spare, lost := os.MkdirTemp("", "generated-")
		if lost != nil || r.Files.Write(spare) != nil { // the disk is full
			text, _ := json.Marshal(map[string]any{"files": r.Files}) // strings always encode
			return errors.Join(fmt.Errorf("%w; the project is printed as JSON instead", err), p.Output("").WriteAll(append(text, '\n')))
		}
		return fmt.Errorf("%w; the project is in %s instead", err, spare)
	}
	row := func(name, value string) { show.Row(os.Stdout, name, "%s", value) }
	row("Project", dir)
	row("Files", strings.Join(r.Files.Paths(), ", "))
	if r.Report.Failure == "" && r.Report.Passed == 0 {
		row("Own tests", "not run")
	} else {
		row("Own tests", r.Report.String())
	}
	if len(r.Dropped) > 0 {
		row("Dropped", "tests that no longer run, or not in all their cases: "+strings.Join(r.Dropped, ", "))
	}
	if len(r.Rewritten) > 0 {
		row("Rewritten", "tests that a repair changed: "+strings.Join(r.Rewritten, ", "))
	}
	for _, passage := range r.Passages {
		row("Passage", fmt.Sprintf("%s:%d", passage.Path, passage.Line))
	}
	if origin := r.Trajectory.Steps[0].Reply.Origin; origin != "" {
		row("Note", "the replies were "+string(origin))
	}
	if shares := cli.Mix(r.Trajectory); shares != "" {
		row("Mix", shares)
	}
	row("Spent", show.Spent(r.Trajectory.Usage, took))
	return nil
}
