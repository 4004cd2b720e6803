package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

const compareUsage = `Say whether runs really differ, and what they cost.

  bench compare [--db DB]                  every run, and each pair that differs in one thing
  bench compare [--db DB] A B              B against A
  bench compare --db DB --against DB2      the runs of DB2 against those of DB

A and B pick runs by model, scaffold, run id or NAME=VALUE, with commas between terms:

  bench compare oneshot codeact
  bench compare codeact,without= codeact,without=run_tests`

func compare(ctx context.Context, args []string) error {
	var stored storedFlags
	fs := cli.NewFlags(compareUsage)
	against := fs.String("against", "", "take B's results from this other `DB`")
	asJSON := fs.Bool("json", false, "print each comparison of A and B as a line of JSON")
	stored.register(fs)
	if err := cli.Parse(fs, args, 2); err != nil {
		return err
	}
	overview := fs.NArg() == 0 && *against == ""
	if fs.NArg() == 1 || fs.NArg() > 2 || overview && *asJSON {
		return cli.Usagef("name two runs, as in: bench compare oneshot codeact")
	}
	db, err := openExisting(ctx, stored.db)
	if err != nil {
		return err
	}
	defer db.Close()
	stored.filter.Planned = true
	a := report.Side{Results: db.Results(ctx, stored.filter), Runs: fs.Arg(0)}
	b := report.Side{Results: a.Results, Runs: fs.Arg(1)}
	dbs := []*store.DB{db}
	if *against != "" {
		other, err := openExisting(ctx, *against)
		if err != nil {
			return err
		}
		defer other.Close()
		b.Results, dbs = other.Results(ctx, stored.filter), append(dbs, other)
	}
	if err := stored.checkNames(ctx, dbs...); err != nil {
		return err
	}
	if overview {
		return report.Text(os.Stdout, a.Results, report.Options{})
	}
	comparisons, err := report.Compare(a, b)
	for i, c := range comparisons {
		if *asJSON {
			err = json.NewEncoder(os.Stdout).Encode(c)
		} else if i == 0 {
			fmt.Print(c)
		} else {
			fmt.Print("\n", c)
		}
	}
	return err
}
