// Command locate ranks the files and functions that an issue is about.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

const usage = `Usage: locate --repo DIR --issue FILE [--mode M] [--top N] [--json]

Rank the files and functions of a repository that an issue is about.
The modes bm25, graph, text and hybrid need no model. Dense needs an embedding
model, and extract, rerank and extract_rerank a chat model: see --model.`

const maxIssue = 4 << 20

func main() {
	cli.Main("locate", func(ctx context.Context, args []string) error { return run(ctx, args, os.Stdin, os.Stdout, os.Stderr) })
}

type options struct {
	repo, issue, mode, cache string
	top                      int
	json                     bool
	model                    cli.AgentFlags
}

func (o *options) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.repo, "repo", ".", "the repository's `DIR`, which is only read")
	flags.StringVar(&o.issue, "issue", "", "`FILE` with the issue, whose first line is its title; - for standard input")
	flags.StringVar(&o.mode, "mode", string(locate.Hybrid), "`M` is one of "+strings.Trim(fmt.Sprint(locate.Modes()), "[]"))
	flags.IntVar(&o.top, "top", 10, "list `N` files and N symbols")
	flags.BoolVar(&o.json, "json", false, "print JSON")
	flags.StringVar(&o.cache, "cache", "", "keep parsed files in `FILE`, to speed up the next run")
	o.model.Register(flags)
	flags.Lookup("prompt").Hidden = true
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	var o options
	flags := cli.NewFlags(usage)
	o.register(flags)
	if err := cli.Parse(flags, args, 0); err != nil {
		return err
	}
	locator, err := o.locator()
	if err != nil {
		return err
	}
	issue, err := o.readIssue(ctx, stdin)
	if err != nil {
		return err
	}
	index, err := o.index(ctx, stderr)
	if err != nil {
		return err
	}
	found, err := locator.Locate(ctx, index, issue)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // the command has the package's name, and says it once
	}
	report(stderr, found)
	if o.json {
		enc := json.NewEncoder(stdout)
		enc.SetIndent("", "  ")
		return enc.Encode(found)
	}
	return list(stdout, found)
}

func (o *options) locator() (l locate.Locator, err error) {
	switch l.Mode, err = locate.ParseMode(o.mode); {
	case err != nil:
		return l, cli.Usagef("--mode: %w", err)
	case o.issue == "":
		return l, cli.Usagef("name the issue with --issue FILE")
	case o.top < 1:
		return l, cli.Usagef("--top must be at least 1")
	}
	settings, err := o.model.Settings()
	switch {
	case err != nil:
	case settings.Prompt != "":
		err = cli.Usagef("--prompt is for agents, and locate runs none")
	case l.Mode == locate.Dense:
		l.Embedder, err = o.model.Embedder()
	case l.Mode.NeedsProvider():
		var model bench.Model
		model, err = o.model.Model()
		l.Provider, l.Sampling = model.Provider, settings.Sampling
	case o.model.Given():
		err = cli.Usagef("mode %s uses no model: choose one that does with --mode", l.Mode)
	}
	l.Top, l.Limits = o.top, settings.Limits
	return l, err
}

func (o *options) readIssue(ctx context.Context, stdin io.Reader) (string, error) {
	text, err := textfile.ReadDocument(ctx, o.issue, stdin, maxIssue)
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("the issue is empty")
	}
	return text, err
}

func (o *options) index(ctx context.Context, stderr io.Writer) (*locate.Index, error) {
	root, err := os.OpenRoot(o.repo)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	cache, err := loadCache(o.cache)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	files, err := hostgit.Unignored(ctx, o.repo, root.FS()) // ignored files hold secrets, and a model may be shown code
	if err != nil {
		return nil, err
	}
	index, err := locate.Build(ctx, files, locate.Options{Cache: cache})
	if err != nil {
		return nil, err
	}
	s := index.Stats()
	if s.Files == 0 {
		return nil, fmt.Errorf("%s holds no text files", o.repo)
	}
	fmt.Fprintf(stderr, "Indexed %d files, %d symbols and %d edges in %.2f s.\n", s.Files, s.Symbols, s.Edges, time.Since(start).Seconds())
	if o.cache == "" || s.Cached >= s.Files+s.Skipped {
		return index, nil
	}
	data, err := cache.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return index, textfile.Write(o.cache, data)
}

func loadCache(path string) (*locate.Cache, error) {
	cache := new(locate.Cache)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return cache, nil
	}
	if err == nil {
		err = cache.UnmarshalBinary(data)
	}
	if err != nil {
		return nil, fmt.Errorf("--cache %s: %w", path, err)
	}
	return cache, nil
}
