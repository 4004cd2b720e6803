package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench/store"
)

const defaultDB = "experiments.db"

func dbFlag(fs *pflag.FlagSet, db *string) {
	fs.StringVar(db, "db", defaultDB, "the results: an SQLite file or a postgres:// URL, as `DB`")
}

// storedFlags pick results from a database.
type storedFlags struct {
	db     string
	filter store.Filter
	fs     *pflag.FlagSet
}

func (f *storedFlags) register(fs *pflag.FlagSet) {
	f.fs = fs
	dbFlag(fs, &f.db)
	fs.StringSliceVar(&f.filter.Suites, "suite", nil, "only the results of these `SUITES`")
	fs.StringSliceVar(&f.filter.Models, "model", nil, "only those of these `MODELS`")
	fs.StringSliceVar(&f.filter.Scaffolds, "scaffold", nil, "only those of these `SCAFFOLDS`")
	fs.StringSliceVar(&f.filter.Runs, "run", nil, "only those of the runs with these `IDS`")
	fs.StringSliceVar(&f.filter.TaskIDs, "ids", nil, "only those of the tasks with these `IDS`")
}

// open opens the database, which must exist and hold every name in the filter.
func (f *storedFlags) open(ctx context.Context) (*store.DB, error) {
	db, err := openExisting(ctx, f.db)
	if err != nil {
		return nil, err
	}
	if err := f.checkNames(ctx, db); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func openExisting(ctx context.Context, db string) (*store.DB, error) {
	if missingDB(db) {
		return nil, fmt.Errorf("there is no database %s: name one with --db, or make it with bench run", db)
	}
	return store.Open(ctx, db)
}

// missingDB reports whether db names a file that does not exist.
func missingDB(db string) bool {
	_, err := os.Stat(db)
	return errors.Is(err, fs.ErrNotExist) && !strings.Contains(db, "://")
}
