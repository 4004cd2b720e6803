package main

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// patchFlags say where patches go, besides into the solutions.
type patchFlags struct {
	fs          *pflag.FlagSet
	patch       string
	predictions cli.Output
}

func (f *patchFlags) register(fs *pflag.FlagSet) {
	f.fs = fs
	fs.StringVar(&f.patch, "patch", "", "`FILE` for the patch; for many tasks its name must hold {id}")
	fs.StringVar(&f.predictions.Path, "predictions", "", "`FILE` for the official harness, whose name ends in .jsonl")
}

// check reports, before any token is spent, that a file cannot be written.
func (f *patchFlags) check() error {
	ids, _ := f.fs.GetStringSlice("ids")
	if many := f.fs.Changed("tasks") && len(ids) != 1; many && f.patch != "" && !strings.Contains(f.patch, "{id}") {
		return cli.Usagef("--patch needs {id} in its name, unless there is one task")
	}
	if strings.Contains(filepath.Dir(f.patch), "{id}") {
		return cli.Usagef("--patch may hold {id} only in the file's own name")
	}
	if filepath.Ext(f.predictions.Path) == ".json" {
		return cli.Usagef("--predictions writes JSON Lines, which the official harness reads only from a .jsonl file")
	}
	return errors.Join(cli.CheckOutput(f.patch), cli.CheckOutput(f.predictions.Path))
}

// add writes a result's patch and its prediction.
func (f *patchFlags) add(r bench.Result) (err error) {
	if f.patch != "" {
		patch := cli.Output{Path: strings.ReplaceAll(f.patch, "{id}", r.Job.TaskID), Partial: !cli.Passed(r.Verdict.Status)}
		err = patch.WriteAll([]byte(r.Solution))
	}
	if f.predictions.Path == "" {
		return err
	}
	var line bytes.Buffer
	if _, exportErr := bench.Export(&line, bench.FormatPredictions, func(yield func(bench.Result, error) bool) { yield(r, nil) }); exportErr != nil {
		return errors.Join(err, exportErr)
	}
	return errors.Join(err, f.predictions.Add(line.Bytes()))
}
