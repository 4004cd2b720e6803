package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

const reportUsage = `Write a report of stored results.

  bench report [--db DB] --output report.html
  bench report [--db DB] --format markdown

The page needs no other file and holds every trajectory. Markdown has the tables alone.`

func writeReport(ctx context.Context, args []string) error {
	var stored storedFlags
	var opts report.Options
	fs := cli.NewFlags(reportUsage)
	output := fs.String("output", "", "`FILE` to write (default: standard output)")
	format := fs.String("format", "", "`FORMAT` of the report: html or markdown (default: html, unless FILE ends in .md)")
	fs.StringVar(&opts.Title, "title", "", "`TEXT` at the top of the report")
	stored.register(fs)
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	if *format == "" {
		*format = "html"
		if slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(*output))) {
			*format = "markdown"
		}
	}
	render := report.HTML
	switch *format {
	case "html":
	case "markdown", "md":
		render = report.Markdown
	default:
		return cli.Usagef("--format %s: want html or markdown", *format)
	}
	if cli.SameFile(*output, stored.db) {
		return cli.Usagef("--output would replace the database")
	}
	db, err := stored.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	stored.filter.Planned = true
	write := func(w io.Writer) error { return render(w, db.Results(ctx, stored.filter), opts) }
	if *output == "" || *output == "-" {
		return write(os.Stdout)
	}
	return textfile.Replace(*output, write)
}
