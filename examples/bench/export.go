package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

const exportUsage = `Write stored results.

  bench export [--db DB] [--format jsonl|csv|predictions|chat|solutions] [--output FILE]

jsonl has a whole result on each line, and csv a row of figures. predictions is what a benchmark's own harness reads.
chat has the conversation of each verified answer, for fine-tuning. solutions is what mbpp and swebench write.`

var errNoMatch = errors.New("no stored result matches")

func export(ctx context.Context, args []string) error {
	var stored storedFlags
	fs := cli.NewFlags(exportUsage)
	format := fs.String("format", "jsonl", "`FORMAT` of the output: jsonl, csv, predictions, chat or solutions")
	output := fs.String("output", "", "`FILE` to write (default: standard output)")
	stored.register(fs)
	fs.IntSliceVar(&stored.filter.Repeats, "repeat", nil, "only the repeats with these `NUMBERS`, from 0")
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	formats := []bench.Format{bench.FormatJSONLines, bench.FormatCSV, bench.FormatPredictions, bench.FormatChat, bench.FormatSolutions}
	if !slices.Contains(formats, bench.Format(*format)) {
		return cli.Usagef("--format %s: want jsonl, csv, predictions, chat or solutions", *format)
	}
	if cli.SameFile(*output, stored.db) {
		return cli.Usagef("--output would replace the database")
	}
	db, err := stored.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	write := func(w io.Writer) error {
		n, err := bench.Export(w, bench.Format(*format), db.Results(ctx, stored.filter))
		if err == nil && n == 0 {
			return errNoMatch // which leaves an earlier file as it is
		}
		return err
	}
	if *output == "" || *output == "-" {
		err = write(os.Stdout)
	} else {
		err = textfile.Replace(*output, write)
	}
	if errors.Is(err, errNoMatch) {
		fmt.Fprintln(os.Stderr, "No stored result matches.")
		return (&cli.Output{Path: *output}).WriteAll(nil)
	}
	return err
}
