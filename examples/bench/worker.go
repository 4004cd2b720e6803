package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/temporal"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/describe"
)

const workerUsage = `Work on the experiments that bench run --temporal starts, with this machine's keys and executor.

  bench worker --temporal HOST:PORT --db postgres://... [--workers N]

The tasks, the models and their prices are those of bench run, unless flags here say where this machine has them.
Ctrl-C hands the tasks under way to other workers.`

// workerFlags are those of bench worker.
type workerFlags struct {
	*cli.Program
	remote *clusterFlags
	db     *string
	slots  int
	tasks  suiteFlags
	models *cli.ModelFlags
}

// parseWorker adds the flags to p and parses them. It leaves the check to its
// caller, who may set further flags first.
func parseWorker(p *cli.Program) *workerFlags {
	f := &workerFlags{Program: p, remote: addClusterFlags(p), db: dbFlag(p)}
	p.IntVar(&f.slots, "workers", 1, "work on `N` tasks at once")
	p.StringVar(&f.tasks.name, "suite", "", "serve only the suite of this `NAME`")
	f.tasks.add(p)
	f.models = p.ModelFlags()
	f.tasks.models = f.models
	p.Parse(0)
	p.Require(f.remote.given() && p.Changed("db") && f.slots >= 1, "give --temporal and --db, and at least 1 for --workers")
	return f
}

func work(ctx context.Context, p *cli.Program) error {
	f := parseWorker(p)
	db := openDB(ctx, p, *f.db)
	if err := p.Check(); err != nil {
		return err
	}
	cluster, err := f.remote.dial(ctx, db)
	if err != nil {
		return err
	}
	defer cluster.Client.Close()
	cli.Logf("Waiting for tasks on the queue %s.", f.remote.queue)
	return cluster.Work(ctx, temporal.Worker{
		Slots: f.slots,
		// Each experiment gets flags of its own, since its hints change them.
		Open: func(ctx context.Context, order temporal.Order) (bench.Experiment, error) {
			return parseWorker(p.Sub(workerUsage, p.CommandLine)).open(ctx, order)
		},
		OnResult: func(r bench.Result) { cli.Logf("%s: %s", describe.Job(r.Job), describe.Verdict(r.Verdict)) },
	})
}

// open opens what an order needs, by the worker's flags and the order's hints.
func (f *workerFlags) open(ctx context.Context, order temporal.Order) (e bench.Experiment, err error) {
	f.adopt(order)
	e.Scaffolds = cli.Get(f.Program, func() ([]bench.Scaffold, error) { return findScaffolds(ctx, order.Scaffolds...) })
	if text := order.Hints["prices"]; text != "" {
		if err := json.Unmarshal([]byte(text), &f.models.Inherited); err != nil {
			return e, fmt.Errorf("the experiment's prices: %w", err)
		}
	}
	if len(order.Models) > 0 {
		e.Models = f.models.Models(true)
	}
	e.Suite = f.tasks.open(ctx, true)
	return f.TraceExperiment(e), f.Check()
}

// adopt takes the hints for the flags that are not given, and checks that the
// results will be what their labels say.
func (f *workerFlags) adopt(order temporal.Order) {
	if f.tasks.name != "" && f.tasks.name != order.Suite {
		f.Fail(fmt.Errorf("the experiment's suite is %s, not %s", order.Suite, f.tasks.name))
	}
	f.tasks.name = order.Suite
	for _, name := range hinted {
		value, ok := order.Hints[name]
		if !ok || f.Changed(name) {
			continue
		}
		if list, ok := f.Lookup(name).Value.(pflag.SliceValue); ok {
			f.Fail(list.Replace(strings.Split(value, "\n")))
		} else {
			f.Fail(f.Set(name, value))
		}
	}
	f.tasks.options.Sandbox = *f.tasks.where
	own := f.tasks.options.Labels()
	if f.tasks.judge != "" && order.Settings.Labels["judge"] != "" {
		own["judge"] = cli.Source().Name(f.tasks.judge)
	}
	// The interpreter's path may differ between machines, and so may an executor that the experiment leaves open.
	for _, name := range []string{"executor", "image", "with", "network", "allow_hosts", "grader_network", "workspace", "setup", "attach", "judge"} {
		if want := order.Settings.Labels[name]; want != own[name] && (name != "executor" || want != "") {
			f.Fail(fmt.Errorf("the experiment has the setting %s=%q and this worker %q: give both the same flags", name, want, own[name]))
		}
	}
}
