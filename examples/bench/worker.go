package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/bench/temporal"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/provider"
)

const workerUsage = `Work on the experiments that bench run --temporal starts, with this machine's keys and executor.

  bench worker --temporal HOST:PORT --db postgres://... [--workers N]

The tasks, the models and their prices are those of bench run, unless flags here say where this machine has them.
Ctrl-C hands the tasks under way to other workers.`

type workerFlags struct {
	fs      *pflag.FlagSet
	cluster clusterFlags
	suite   suiteFlags
	models  cli.ModelFlags
	db      string
	slots   int
}

func (f *workerFlags) parse(args []string) error {
	f.fs = cli.NewFlags(workerUsage)
	f.cluster.register(f.fs)
	dbFlag(f.fs, &f.db)
	f.fs.IntVar(&f.slots, "workers", 1, "work on `N` tasks at once")
	f.fs.StringVar(&f.suite.name, "suite", "", "serve only the suite of this `NAME`")
	f.suite.register(f.fs)
	f.models.Register(f.fs)
	if err := cli.Parse(f.fs, args, 0); err != nil {
		return err
	}
	if f.cluster.address == "" || !f.fs.Changed("db") || f.slots < 1 {
		return cli.Usagef("give --temporal and --db, and at least 1 for --workers")
	}
	return nil
}

func work(ctx context.Context, args []string) error {
	var f workerFlags
	if err := f.parse(args); err != nil {
		return err
	}
	db, err := store.Open(ctx, f.db)
	if err != nil {
		return err
	}
	defer db.Close()
	cluster, err := f.cluster.dial(ctx, db)
	if err != nil {
		return err
	}
	defer cluster.Client.Close()
	var executors []func() // Open is never called twice at once
	defer func() {
		for _, done := range executors {
			done()
		}
	}()
	fmt.Fprintf(os.Stderr, "Waiting for tasks on the queue %s.\n", f.cluster.queue)
	return cluster.Work(ctx, temporal.Worker{
		Slots: f.slots,
		Open: func(ctx context.Context, order temporal.Order) (bench.Experiment, error) {
			e, done, err := fill(ctx, args, order)
			if err == nil {
				executors = append(executors, done)
			}
			return e, err
		},
		OnResult: func(r bench.Result) {
			fmt.Fprintln(os.Stderr, cli.Plain(jobName(r.Job))+": "+cli.Verdict(r.Verdict))
		},
	})
}

// fill opens what an order needs, by the worker's arguments and the order's hints.
func fill(ctx context.Context, args []string, order temporal.Order) (e bench.Experiment, done func(), err error) {
	var f workerFlags
	if err := f.parse(args); err != nil {
		return e, nil, err
	}
	if err := f.adopt(order); err != nil {
		return e, nil, err
	}
	if e.Scaffolds, err = findScaffolds(order.Scaffolds...); err != nil {
		return e, nil, err
	}
	if len(order.Models) > 0 {
		if e.Models, err = f.models.Models(); err != nil {
			return e, nil, err
		}
	}
	if text := order.Hints["prices"]; text != "" {
		var prices provider.Prices
		if err := json.Unmarshal([]byte(text), &prices); err != nil {
			return e, nil, fmt.Errorf("the experiment's prices: %w", err)
		}
		for i, m := range e.Models { // the worker's own prices are inside, and win
			e.Models[i].Provider = provider.WithPrices(m.Provider, prices)
		}
	}
	e.Suite, done, err = f.suite.load(ctx, true)
	return e, done, err
}

// adopt takes the hints for the flags that are not given, and checks that the
// results will be what their labels say.
func (f *workerFlags) adopt(order temporal.Order) error {
	if f.suite.name != "" && f.suite.name != order.Suite {
		return fmt.Errorf("the experiment's suite is %s, not %s", order.Suite, f.suite.name)
	}
	f.suite.name = order.Suite
	for _, name := range hinted {
		value, ok := order.Hints[name]
		if !ok || f.fs.Changed(name) {
			continue
		}
		var err error
		if list, ok := f.fs.Lookup(name).Value.(pflag.SliceValue); ok {
			err = list.Replace(strings.Split(value, "\n"))
		} else {
			err = f.fs.Set(name, value)
		}
		if err != nil {
			return err
		}
	}
	own := f.suite.boxes.Label(bench.Settings{})
	for _, name := range []string{"executor", "image", "network", "grader_network", "workspace", "setup"} {
		want, have := order.Settings.Labels[name], own.Labels[name]
		if want != have && (name != "executor" || want != "") {
			return fmt.Errorf("the experiment has the setting %s=%q and this worker %q: give both the same flags", name, want, have)
		}
	}
	return nil
}
