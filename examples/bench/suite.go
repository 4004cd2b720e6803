package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// A suite is an entry of the catalog.
type suite struct {
	// load gets no Opener if the suite is only to list its tasks or grade logs.
	load func(context.Context, suiteFlags, *cli.Sandboxes) (bench.Suite, error)
	// images reports that tasks bring their own images, unless --repos is given.
	images bool
	// noCode reports that the suite needs no executor.
	noCode bool
}

// suiteFlags choose a suite's tasks and where they run.
type suiteFlags struct {
	name, tasks, split, gold, repos, setup string
	keepImages, graderNetwork              bool
	workspaces                             string
	boxes                                  cli.SandboxFlags
}

func (f *suiteFlags) register(fs *pflag.FlagSet) {
	fs.StringVar(&f.tasks, "tasks", "", "the tasks: a file, a URL or the name of a public data set, as `SOURCE` (default: the suite's own)")
	cli.SplitFlag(fs, &f.split)
	fs.StringVar(&f.gold, "gold", "", "`FILE` of locations that replace those of locbench's tasks")
	fs.StringVar(&f.repos, "repos", "", "`DIR` of git clones, to run tasks in checkouts instead of images")
	fs.StringVar(&f.setup, "setup", "", "shell `COMMAND` to run first in each task's repository")
	fs.BoolVar(&f.keepImages, "keep-images", false, "keep the images that SWE-bench tasks pull")
	fs.BoolVar(&f.graderNetwork, "grader-network", false, "give SWE-bench's grader a network, but not the agent")
	fs.StringVar(&f.workspaces, "workspaces", "workspaces", "`DIR` that keeps each graded project of the suite projects; empty keeps none")
	f.boxes.Register(fs)
}

func (f *suiteFlags) registerName(fs *pflag.FlagSet) {
	fs.StringVar(&f.name, "suite", "", "`NAME` of the suite: "+suiteNames())
}

func suiteNames() string { return strings.Join(slices.Sorted(maps.Keys(suites)), ", ") }

// load loads the suite. With run set it starts the executor too, which done ends.
func (f *suiteFlags) load(ctx context.Context, run bool) (s bench.Suite, done func(), err error) {
	if base, plus := strings.CutSuffix(f.name, "-plus"); plus && (base == "mbpp" || base == "humaneval") {
		f.name, f.tasks = base, cmp.Or(f.tasks, f.name) // the name of a data set, which many take for a suite's
	}
	entry, ok := suites[f.name]
	if !ok {
		return nil, nil, cli.Usagef("--suite %q: want one of %s", f.name, suiteNames())
	}
	if f.split != "" && f.name != "mbpp" {
		return nil, nil, cli.Usagef("--split is for the suite mbpp")
	}
	boxes, done := new(cli.Sandboxes), func() {}
	f.boxes.ProjectPython = entry.images && f.repos != ""
	if f.boxes.TaskImages = entry.images && f.repos == ""; run && !entry.noCode {
		if boxes, err = f.boxes.Open(ctx); err != nil {
			return nil, nil, err
		}
		done = func() { boxes.Close() }
	} else if boxes.Config, err = f.boxes.Config(); err != nil {
		return nil, nil, err
	}
	if s, err = entry.load(ctx, *f, boxes); err != nil {
		done()
	}
	return s, done, err
}

func scaffoldNames() string {
	var names []string
	for _, s := range scaffolds() {
		names = append(names, s.Name)
	}
	return strings.Join(names, ", ")
}

// findScaffolds returns the scaffolds with those names, each once.
func findScaffolds(names ...string) (found []bench.Scaffold, err error) {
	all, err := folderScaffolds(names)
	if err != nil {
		return nil, err
	}
	dense, err := denseScaffolds(names)
	if err != nil {
		return nil, err
	}
	all = slices.Concat(all, dense, scaffolds())
	for i, name := range names {
		at := slices.IndexFunc(all, func(s bench.Scaffold) bool { return s.Name == name })
		if at < 0 {
			return nil, cli.Usagef("there is no scaffold %q: want one of %s", name, scaffoldNames())
		}
		if !slices.Contains(names[:i], name) {
			found = append(found, all[at])
		}
	}
	return found, nil
}
