// Package batchdb runs a program's batch through a database of results. It is
// apart from package cli so that other programs link no database.
package batchdb

import (
	"context"
	"math"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// Flags are [cli.BatchFlags] with a database and a cap on the total cost.
type Flags struct {
	cli.BatchFlags
	db      string
	dollars float64
	fs      *pflag.FlagSet
}

// Register adds the flags to fs.
func (f *Flags) Register(fs *pflag.FlagSet) {
	f.fs = fs
	f.BatchFlags.Register(fs)
	fs.StringVar(&f.db, "db", "", "store the results in `DB`, an SQLite file or a postgres:// URL, and do only the tasks that it lacks")
	fs.Float64Var(&f.dollars, "max-total-cost", 0, "at most so many `DOLLARS` for all tasks together")
}

// Run is [cli.BatchFlags.Run] with the database, if there is one.
func (f *Flags) Run(ctx context.Context, e bench.Experiment) error {
	if e.MaxDollars = f.dollars; f.fs.Changed("max-total-cost") && (!(f.dollars > 0) || math.IsInf(f.dollars, 0)) {
		return cli.Usagef("--max-total-cost must be a number above 0")
	}
	if f.db != "" {
		db, err := store.Open(ctx, f.db)
		if err != nil {
			return err
		}
		defer db.Close()
		if e.Store = db; cli.SameFile(f.Output, f.db) {
			return cli.Usagef("--output would replace the database")
		}
	}
	return f.BatchFlags.Run(ctx, e)
}
