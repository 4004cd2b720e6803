package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/models"
)

func dbFlag(p *cli.Program) *string {
	return p.String("db", "experiments.db", "the results: an SQLite file or a postgres:// URL, as `DB`")
}

// openDB opens a database, which lasts until the program's end.
func openDB(ctx context.Context, p *cli.Program, path string) *store.DB {
	return cli.Open(p, func() (*store.DB, error) { return store.Open(ctx, path) })
}

// storedFlags pick results from a database.
type storedFlags struct {
	program *cli.Program
	db      *string
	filter  store.Filter
}

func addStoredFlags(p *cli.Program) *storedFlags {
	f := &storedFlags{program: p, db: dbFlag(p)}
	p.StringSliceVar(&f.filter.Suites, "suite", nil, "only the results of these `SUITES`")
	p.StringSliceVar(&f.filter.Models, "model", nil, "only those of these `MODELS`")
	p.StringSliceVar(&f.filter.Scaffolds, "scaffold", nil, "only those of these `SCAFFOLDS`")
	p.StringSliceVar(&f.filter.Runs, "run", nil, "only those of the runs with these `IDS`")
	p.StringSliceVar(&f.filter.TaskIDs, "ids", nil, "only those of the tasks with these `IDS`")
	return f
}

// open checks the command line, and opens the database and any others until the
// program's end. They must exist, and between them hold every name in the filter.
func (f *storedFlags) open(ctx context.Context, others ...string) (dbs []*store.DB, err error) {
	p := f.program
	for _, name := range []string{"suite", "model", "scaffold", "run", "ids"} {
		// An empty list, as from a variable that is not set, would pick everything.
		p.Require(!p.Changed(name) || len(p.Lookup(name).Value.(pflag.SliceValue).GetSlice()) > 0, "--%s cannot be empty", name)
	}
	for _, path := range append([]string{*f.db}, others...) {
		p.RequireDB(path)
		dbs = append(dbs, openDB(ctx, p, path))
	}
	for _, u := range cli.Get(p, func() ([]store.Unknown, error) { return f.filter.Unknown(ctx, dbs...) }) {
		err = errors.Join(err, fmt.Errorf("--%s: %s", strings.Replace(u.Kind, "task", "ids", 1), u))
	}
	return dbs, cmp.Or(p.Check(), err)
}

// write has render write the results that the flags pick to the file at path, or
// to standard output. If that fails, an earlier file stays as it was.
func (f *storedFlags) write(ctx context.Context, path string, render func(io.Writer, iter.Seq2[bench.Result, error]) error) error {
	f.program.Protect(*f.db, "the database")
	dbs, err := f.open(ctx)
	if err != nil {
		return err
	}
	results := dbs[0].Results(ctx, f.filter)
	if path == "" || path == "-" {
		return render(os.Stdout, results)
	}
	return textfile.Replace(path, func(w io.Writer) error { return render(w, results) })
}

func pricesFlag(p *cli.Program) *string {
	return p.String("prices", "", "`FILE` of prices, for calls that were stored with no cost or with a built-in price")
}

// pricer returns what prices stored calls: the file at path, if there is one, and the catalogue.
func pricer(p *cli.Program, path string) func(string, provider.Reply) provider.Usage {
	var source models.Source
	if path != "" {
		source.Prices = cli.Get(p, func() (provider.Prices, error) { return provider.LoadPrices(path) })
	}
	return source.Pricer()
}

const reportUsage = `Write a report of stored results.

  bench report [--db DB] --output report.html
  bench report [--db DB] --format markdown

The page needs no other file and holds every trajectory. Markdown has the tables alone.`

func writeReport(ctx context.Context, p *cli.Program) error {
	path := p.String("output", "", "`FILE` to write (default: standard output)")
	format := p.String("format", "", "`FORMAT` of the report: html or markdown (default: html, unless FILE ends in .md)")
	title := p.String("title", "", "`TEXT` at the top of the report")
	dates := p.StringSlice("split-date", nil, "split the scores at these `DATES` of the tasks, such as 2026-03-01 (default: by year)")
	stored := addStoredFlags(p)
	prices := pricesFlag(p)
	p.Parse(0)
	options := report.Options{Title: *title}
	for _, text := range *dates {
		day, err := time.Parse(time.DateOnly, text)
		p.Require(err == nil, "--split-date %s: want a date such as 2026-03-01", text)
		options.Cutoffs = append(options.Cutoffs, day)
	}
	p.Protect(*prices, "the price file")
	price := pricer(p, *prices)
	p.Require(slices.Contains([]string{"", "html", "markdown", "md"}, *format), "--format %s: want html or markdown", *format)
	render := report.HTML
	if kind := cmp.Or(*format, extension(*path)); kind == "md" || kind == "markdown" {
		render = report.Markdown
	}
	stored.filter.Planned = true
	return stored.write(ctx, *path, func(w io.Writer, results iter.Seq2[bench.Result, error]) error {
		return render(w, report.Priced(results, price), options)
	})
}

func extension(path string) string {
	return strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), ".")
}

const exportUsage = `Write stored results, or training chats.

  bench export [--db DB] [--format jsonl|csv|predictions|chat|solutions|atif] [--output FILE] [--prices FILE]
  bench export --format locate --tasks FILE --repos DIR --output DIR [--hold-out REPOS]

jsonl has a whole result on each line, and csv a row of figures. predictions is what a benchmark's own harness reads.
chat has the conversation of each verified answer, for fine-tuning. solutions is what mbpp and swebench write.
atif has each attempt as a trajectory in Harbor's format, one on a line.
locate reads tasks and no results, and writes chats that teach a model the modes extract and rerank, split by repository.`

func export(ctx context.Context, p *cli.Program) error {
	format := p.String("format", "", "`FORMAT` of the output: jsonl, csv, predictions, chat, solutions, atif or locate (default: jsonl, unless FILE ends in .csv)")
	path := p.String("output", "", "`FILE` to write (default: standard output); for locate, a directory")
	stored := addStoredFlags(p)
	p.IntSliceVar(&stored.filter.Repeats, "repeat", nil, "only the repeats with these `NUMBERS`, from 0")
	prices := pricesFlag(p)
	chats := addChatFlags(p)
	p.Parse(0)
	if !p.Changed("format") {
		*format = string(lo.Ternary(extension(*path) == "csv", bench.FormatCSV, bench.FormatJSONLines))
	}
	chats.check(*format)
	if *format == formatLocate {
		return chats.write(ctx, *path)
	}
	formats := []bench.Format{bench.FormatJSONLines, bench.FormatCSV, bench.FormatPredictions, bench.FormatChat, bench.FormatSolutions, bench.FormatATIF}
	p.Require(slices.Contains(formats, bench.Format(*format)), "--format %s: want jsonl, csv, predictions, chat, solutions, atif or locate", *format)
	p.Protect(*prices, "the price file")
	price := pricer(p, *prices)
	noMatch := errors.New("no stored result matches")
	err := stored.write(ctx, *path, func(w io.Writer, results iter.Seq2[bench.Result, error]) error {
		n, err := bench.Export(w, bench.Format(*format), report.Priced(results, price))
		if err == nil && n == 0 {
			return noMatch // which leaves an earlier file as it is
		}
		return err
	})
	if errors.Is(err, noMatch) {
		cli.Logf("No stored result matches.")
		return p.Output(*path).WriteAll(nil)
	}
	return err
}

const compareUsage = `Say whether runs really differ, and what they cost.

  bench compare [--db DB]                  every run, and each pair that differs in one thing
  bench compare [--db DB] A B              B against A
  bench compare --db DB --against DB2      the runs of DB2 against those of DB

A and B pick runs by model, scaffold, run id or NAME=VALUE, with commas between terms:

  bench compare oneshot codeact
  bench compare codeact,without= codeact,without=run_tests`

func compare(ctx context.Context, p *cli.Program) error {
	against := p.String("against", "", "take B's results from this other `DB`")
	asJSON := p.Bool("json", false, "print each comparison of A and B as a line of JSON")
	stored := addStoredFlags(p)
	prices := pricesFlag(p)
	p.Parse(2)
	price := pricer(p, *prices)
	p.Require(p.NArg() == 2 || p.NArg() == 0 && (*against != "" || !*asJSON), "name two runs, as in: bench compare oneshot codeact")
	var others []string
	if *against != "" {
		others = append(others, *against)
	}
	dbs, err := stored.open(ctx, others...)
	if err != nil {
		return err
	}
	stored.filter.Planned = true
	a := report.Side{Results: report.Priced(dbs[0].Results(ctx, stored.filter), price), Runs: p.Arg(0)}
	b := report.Side{Results: report.Priced(dbs[len(dbs)-1].Results(ctx, stored.filter), price), Runs: p.Arg(1)}
	if p.NArg() == 0 && *against == "" {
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
