package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/catalog"
	"github.com/agentsmith/agentsmith/bench/custom"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

// suiteFlags choose a suite, its tasks and where they run.
type suiteFlags struct {
	program *cli.Program
	name    string
	judge   string
	options catalog.Options
	where   *auto.Options
	models  *cli.ModelFlags // for the judge's prices; nil if the command has none
}

var suiteNames = strings.Join(catalog.SuiteNames(), ", ")

// addName adds --suite. It stands apart from the others, at the top of the help.
func (f *suiteFlags) addName(p *cli.Program) {
	p.StringVar(&f.name, "suite", "", "`NAME` of the suite: "+suiteNames)
}

func (f *suiteFlags) add(p *cli.Program) {
	o := &f.options
	p.StringVar(&o.Tasks, "tasks", "", "the tasks: a file, a URL or the name of a public data set, as `SOURCE` (default: the suite's own)")
	p.SplitFlag(&o.Split)
	p.StringVar(&o.Gold, "gold", "", "`FILE` of locations that replace those of locbench's tasks")
	p.StringVar(&o.Repos, "repos", "", "`DIR` of git clones, to run tasks in checkouts instead of images")
	p.StringVar(&o.Setup, "setup", "", "shell `COMMAND` to run first in each task's repository")
	p.BoolVar(&o.KeepImages, "keep-images", false, "keep the images that SWE-bench tasks pull")
	p.BoolVar(&o.GraderNetwork, "grader-network", false, "give SWE-bench's grader a network, but not the agent")
	p.StringVar(&o.Workspaces, "workspaces", "workspaces", "`DIR` that keeps each graded project of the suite projects; empty keeps none")
	p.StringVar(&f.judge, "judge", "", "`PROVIDER:MODEL` that applies the rubrics of the suite custom")
	p.BoolVar(&o.Offline, "offline", false, "run Harbor's tasks without the network that they ask for")
	o.OnRefused = func(err error) { show.Line(os.Stderr, "Left out: %v", err) }
	f.program, f.where = p, p.SandboxFlags()
}

// open returns the suite, which lasts until the program's end. It has an executor if run is set.
func (f *suiteFlags) open(ctx context.Context, run bool) *catalog.Suite {
	p, o := f.program, f.options
	o.Sandbox, o.NoExecutor = *f.where, !run
	if base, plus := strings.CutSuffix(f.name, "-plus"); plus && (base == "mbpp" || base == "humaneval") {
		f.name, o.Tasks = base, cmp.Or(o.Tasks, f.name) // the name of a data set, which many take for a suite's
	}
	p.Require(slices.Contains(catalog.SuiteNames(), f.name), "--suite %q: want one of %s", f.name, suiteNames)
	p.Require(o.Split == "" || f.name == "mbpp", "--split is for the suite mbpp")
	p.Require(!o.Offline || f.name == "harbor", "--offline is for the suite harbor")
	p.Require(f.judge == "" || f.name == "custom", "--judge is for the suite custom")
	p.Require(o.Tasks != "" || f.name != "custom", "--suite custom needs --tasks FILE")
	o.Judge = cli.Get(p, func() (bench.Model, error) { return f.openJudge(run) })
	return cli.Open(p, func() (*catalog.Suite, error) {
		suite, err := catalog.Open(ctx, f.name, o)
		if errors.Is(err, custom.ErrNoJudge) {
			err = cli.Usagef("%w: name one with --judge PROVIDER:MODEL", err)
		}
		return suite, err
	})
}

// openJudge returns the model of --judge. Unless it is to be called here, it needs no key.
func (f *suiteFlags) openJudge(call bool) (judge bench.Model, err error) {
	if f.judge == "" {
		return judge, nil
	}
	source := cli.Source()
	judge.Name = source.Name(f.judge)
	if f.models != nil {
		source.Prices, err = f.models.Prices()
	}
	if call && err == nil {
		judge.Provider, err = source.Provider(f.judge, "")
	}
	return judge, err
}

// findScaffolds returns the scaffolds with those names, each once.
func findScaffolds(ctx context.Context, names ...string) (found []bench.Scaffold, err error) {
	embedder := func(spec string) (provider.Embedder, error) { return cli.Source().Embedder(spec, "") }
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		scaffold, err := catalog.Scaffold(ctx, name, embedder)
		switch {
		case name == "dense" || name == "dense:":
			return nil, cli.Usagef("--scaffold dense needs an embedding model: write dense:PROVIDER:MODEL")
		case errors.Is(err, catalog.ErrNoScaffold):
			return nil, cli.Usagef("%w", err)
		case err != nil:
			return nil, fmt.Errorf("--scaffold %s: %w", name, err)
		}
		found = append(found, scaffold)
	}
	return found, nil
}
