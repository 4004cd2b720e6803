// Generate has a model write a tested Python project from a specification.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/clip"
)

func main() { cli.Main("generate", run) }

func run(ctx context.Context, args []string) error {
	var f flags
	if err := f.parse(args); err != nil {
		return err
	}
	runner, err := f.agent.Runner()
	if err != nil {
		return err
	}
	spec, err := f.readSpec(ctx)
	if err != nil {
		return err
	}
	if err := checkFolder(f.output); err != nil {
		return err
	}
	g := project.Generator{Runner: runner, Repairs: f.repairs}
	if g.Library, err = f.library(ctx); err != nil {
		return err
	}
	boxes, err := f.boxes.Open(ctx)
	if err != nil {
		return err
	}
	defer boxes.Close()
	boxes.Config.Limits.Time = f.testTime
	g.Tester, g.Runner.Hooks.AfterStep = project.Tester{Opener: boxes.Opener, Config: boxes.Config}, showStep
	if err := g.Tester.Ready(ctx); err != nil {
		return errors.Join(err, errors.New("name a virtualenv's interpreter with --python, or an image with --image"))
	}

	start := time.Now()
	result, err := g.Generate(ctx, spec)
	if errors.Is(err, agent.ErrNoAnswer) {
		fmt.Fprintln(os.Stderr, "Stopped:", cli.Plain(err.Error()))
		if limit := cli.Limit(result.Trajectory); limit != "" && result.Trajectory.Stop != agent.StopSteps { // --repairs sets those
			fmt.Fprintln(os.Stderr, "That is", limit+".")
		}
		err = nil
	}
	return errors.Join(err, deliver(result, f.output, time.Since(start)))
}

// checkFolder reports, before any token is spent, that dir cannot take a project.
func checkFolder(dir string) error {
	if err := project.Vacant(dir); err != nil {
		return err
	}
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			break
		}
	}
	probe, err := os.MkdirTemp(dir, ".generate")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return os.Remove(probe)
}

func showStep(_ context.Context, step agent.Step) error {
	outcome := "its tests pass"
	if step.Outcome != agent.OutcomeAnswered && len(step.Notes) > 0 {
		outcome, _, _ = strings.Cut(step.Notes[min(len(step.Action.Notes), len(step.Notes)-1)], "\n")
		outcome = strings.TrimPrefix(outcome, "Your answer was not accepted: ")
	}
	fmt.Fprintf(os.Stderr, "Version %d: %s\n", step.Number, cli.Plain(clip.Line(outcome, 300)))
	return nil
}

// deliver writes the best project, even of a run that broke, and describes it.
func deliver(r project.Result, dir string, took time.Duration) error {
	if r.Files == nil {
		fmt.Fprintln(os.Stderr, "No project was written.")
		return nil
	}
	if err := r.Files.Write(dir); err != nil {
		// The folder has changed since it was checked, and the project has been paid for.
		spare, lost := os.MkdirTemp("", "generated-")
		if lost != nil || r.Files.Write(spare) != nil { // the disk is full
			text, _ := json.Marshal(map[string]any{"files": r.Files}) // strings always encode
			return errors.Join(fmt.Errorf("%w; the project is printed as JSON instead", err), new(cli.Output).WriteAll(append(text, '\n')))
		}
		return fmt.Errorf("%w; the project is in %s instead", err, spare)
	}
	row := func(name, value string) { fmt.Printf("%-9s %s\n", name, cli.Plain(value)) }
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
	for _, p := range r.Passages {
		row("Passage", fmt.Sprintf("%s:%d", p.Path, p.Line))
	}
	if origin := r.Trajectory.Steps[0].Reply.Origin; origin != "" {
		row("Note", "the replies were "+string(origin))
	}
	row("Spent", cli.Spent(r.Trajectory.Usage, took))
	return nil
}
