package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
)

const usage = `Write a Python project from a specification, run its tests in a sandbox, and repair it.

  generate --spec FILE --output DIR --model PROVIDER:MODEL [--python PATH] [--docs DIR]

DIR must be new or empty. The interpreter needs pytest and whatever the project imports: nothing is installed.
If the tests never pass, the best version is written all the same.`

const maxSpecBytes = 256 << 10

type flags struct {
	agent cli.AgentFlags
	boxes cli.SandboxFlags

	spec, output, docs   string
	embedModel, embedURL string
	repairs              int
	testTime             time.Duration
}

func (f *flags) parse(args []string) error {
	fs := cli.NewFlags(usage)
	fs.StringVar(&f.spec, "spec", "", "`FILE` with the specification, or - for standard input")
	fs.StringVar(&f.output, "output", "", "new or empty `DIR` for the project")
	fs.IntVar(&f.repairs, "repairs", 3, "hand a failure back to the model at most `N` times")
	seconds := fs.Float64("test-timeout", 60, "at most so many `SECONDS` for one run of the tests")
	fs.StringVar(&f.docs, "docs", "", "`DIR` of documents and code, of which the nearest passages go to the model")
	fs.StringVar(&f.embedModel, "embed-model", "", "also rank --docs by the embeddings of this `PROVIDER:MODEL`")
	fs.StringVar(&f.embedURL, "embed-url", "", "base `URL` at which --embed-model is a plain model name")
	f.agent.Register(fs)
	f.boxes.Register(fs)
	if err := cli.Parse(fs, args, 0); err != nil {
		return err
	}
	if steps, _ := fs.GetInt("max-iterations"); steps > 0 && (steps <= f.repairs || !fs.Changed("repairs")) {
		f.repairs = steps - 1
	}
	switch {
	case f.spec == "" || f.output == "":
		return cli.Usagef("name the specification with --spec FILE and the project's folder with --output DIR")
	case f.repairs < 0 || f.repairs > 1000:
		return cli.Usagef("--repairs must be from 0 to 1000")
	case !(*seconds > 0):
		return cli.Usagef("--test-timeout must be more than 0")
	case f.embedModel != "" && f.docs == "" || f.embedURL != "" && f.embedModel == "":
		return cli.Usagef("--embed-url needs --embed-model, which needs --docs")
	}
	f.testTime = time.Duration(min(*seconds, 1e9) * float64(time.Second))
	return nil
}

func (f *flags) readSpec(ctx context.Context) (string, error) {
	spec, err := textfile.ReadDocument(ctx, f.spec, os.Stdin, maxSpecBytes)
	if err == nil && strings.TrimSpace(spec) == "" {
		err = errors.New("the specification is empty")
	}
	return spec, err
}

// library returns nil without --docs.
func (f *flags) library(ctx context.Context) (*project.Library, error) {
	if f.docs == "" {
		return nil, nil
	}
	if info, err := os.Stat(f.docs); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("--docs: %s is not a folder", f.docs)
	}
	var embedder provider.Embedder
	var err error
	if f.embedURL != "" {
		embedder, err = cli.Providers().FromURL(f.embedModel, f.embedURL)
	} else if f.embedModel != "" {
		embedder, err = cli.Providers().FromSpec(f.embedModel)
	}
	if err != nil {
		return nil, err
	}
	files, err := hostgit.Unignored(ctx, f.docs, os.DirFS(f.docs))
	if err != nil {
		return nil, err
	}
	library, err := project.NewLibrary(ctx, files, project.LibraryOptions{Embedder: embedder})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.docs, err)
	}
	return library, nil
}
