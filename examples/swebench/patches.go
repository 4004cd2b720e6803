package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// patchFlags say where patches go, besides into the solutions.
type patchFlags struct {
	fs                 *pflag.FlagSet
	patch, predictions string
	lines              bytes.Buffer
}

func (f *patchFlags) register(fs *pflag.FlagSet) {
	f.fs = fs
	fs.StringVar(&f.patch, "patch", "", "`FILE` for the patch; for many tasks its name must hold {id}")
	fs.StringVar(&f.predictions, "predictions", "", "`FILE` for the official harness, whose name ends in .jsonl")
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
	if filepath.Ext(f.predictions) == ".json" {
		return cli.Usagef("--predictions writes JSON Lines, which the official harness reads only from a .jsonl file")
	}
	return errors.Join(cli.CheckOutput(f.patch), cli.CheckOutput(f.predictions))
}

// add writes a result's patch and the predictions so far, so that a run that is
// killed loses neither.
func (f *patchFlags) add(r bench.Result) (err error) {
	if f.patch != "" {
		err = cli.WriteOutput(strings.ReplaceAll(f.patch, "{id}", r.Job.TaskID), []byte(r.Solution))
	}
	if f.predictions == "" {
		return err
	}
	if info, err := os.Stat(f.predictions); f.predictions == "-" || err == nil && !info.Mode().IsRegular() {
		f.lines.Reset() // a stream is added to, not replaced
	}
	_, exportErr := bench.Export(&f.lines, bench.FormatPredictions, func(yield func(bench.Result, error) bool) { yield(r, nil) })
	return errors.Join(err, exportErr, cli.WriteOutput(f.predictions, f.lines.Bytes()))
}
