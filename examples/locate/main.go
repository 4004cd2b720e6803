// Command locate ranks the files and functions that an issue is about.
package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/show"
)

const usage = `Usage: locate --repo DIR --issue FILE [--mode M] [--top N] [--json]

Rank the files and functions of a repository that an issue is about.
The modes bm25, graph, text and hybrid need no model. Dense needs an embedding
model, and extract, rerank and extract_rerank a chat model: see --model.`

const maxIssue = 4 << 20

func main() { cli.Main("locate", usage, run) }

func run(ctx context.Context, p *cli.Program) error {
	var locator locate.Locator
	dir := p.String("repo", ".", "the repository's `DIR`, which is only read")
	issueFile := p.String("issue", "", "`FILE` with the issue, whose first line is its title; - for standard input")
	p.AttachFlag(&locator.Images)
	modeName := p.String("mode", string(locate.Hybrid), "`M` is one of "+strings.Trim(fmt.Sprint(locate.Modes()), "[]"))
	p.IntVar(&locator.Top, "top", 10, "list `N` files and N symbols")
	asJSON := p.Bool("json", false, "print JSON")
	cacheFile := p.String("cache", "", "keep parsed files in `FILE`, to speed up the next run")
	noHistory := p.Bool("no-history", false, "rank without the repository's commits")
	p.BoolVar(&locator.NoSchema, "no-schema", false, "do not ask the server to hold the model's replies to a JSON Schema")
	agents := p.AgentFlags()
	p.Lookup("prompt").Hidden = true
	p.Lookup("context-tokens").Usage = "truncate the issue and the code in a prompt to fit `N` input tokens"
	p.Parse(0)
	mode, err := locate.ParseMode(*modeName)
	p.Require(err == nil, "--mode: %w", err)
	p.Require(*issueFile != "", "name the issue with --issue FILE")
	p.Require(locator.Top >= 1, "--top must be at least 1")
	p.Require(!p.Changed("prompt"), "--prompt is for agents, and locate runs none")
	p.Require(mode == locate.Dense || mode.NeedsProvider() || !agents.Given(), "mode %s uses no model: choose one that does with --mode", mode)
	p.Require(mode.NeedsProvider() || !p.Changed("attach"), "mode %s looks at no image: --attach needs --mode extract, rerank or extract_rerank", mode)
	if mode == locate.Dense {
		locator.Embedder = agents.Embedder()
	} else if mode.NeedsProvider() {
		runner := agents.Runner()
		locator.Provider, locator.Sampling = p.TraceProvider(runner.Provider), runner.Sampling
	}
	issue := p.ReadDocument(ctx, "issue", *issueFile, maxIssue)
	if err := p.Check(); err != nil {
		return err
	}
	locator.Mode, locator.Limits = mode, agents.Settings.Limits
	index, err := build(ctx, *dir, *cacheFile, *noHistory)
	if err != nil {
		return err
	}
	ctx, end := p.TraceTask(ctx, "locate")
	found, err := locator.Locate(ctx, index, issue)
	end(err)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // the command has the package's name, and says it once
	}
	warn(found)
	if !*asJSON {
		return list(found)
	}
	enc := json.NewEncoder(os.Stdout)
	enc.SetIndent("", "  ")
	return enc.Encode(found)
}

// build indexes dir, and brings the cache in cacheFile, if one is named, up to date.
func build(ctx context.Context, dir, cacheFile string, noHistory bool) (*locate.Index, error) {
	cache := new(locate.Cache)
	if err := cache.Load(cacheFile); err != nil {
		return nil, fmt.Errorf("--cache %s: %w", cacheFile, err)
	}
	start := time.Now()
	index, err := locate.BuildDir(ctx, dir, locate.Options{Cache: cache, NoHistory: noHistory})
	if err != nil {
		return nil, err
	}
	s := index.Stats()
	if s.Files == 0 {
		return nil, fmt.Errorf("%s holds no text files", dir)
	}
	cli.Logf("Indexed %d files, %d symbols, %d edges and %d commits in %.2f s.", s.Files, s.Symbols, s.Edges, s.Commits, time.Since(start).Seconds())
	if cacheFile == "" || s.Cached >= s.Files+s.Skipped {
		return index, nil
	}
	return index, cache.Save(cacheFile)
}

// warn tells the operator what qualifies a result.
func warn(found locate.Result) {
	for _, warning := range found.Warnings {
		cli.Logf("Warning: %s", warning)
	}
	if found.Fallbacks > 0 {
		cli.Logf("%d of the model's %d replies could not be used, and left the order as it was.", found.Fallbacks, len(found.Steps))
	}
	if len(found.Files) == 0 {
		cli.Logf("Nothing in the repository matches the issue.")
	}
}

// list prints a result for a reader.
func list(found locate.Result) error {
	w := bufio.NewWriter(os.Stdout)
	for i, f := range found.Files {
		if i == 0 {
			show.Line(w, "Files")
		}
		show.Line(w, "%3d  %.3f  %s", i+1, f.Score, f.Path)
	}
	for i, hit := range found.Symbols {
		if i == 0 {
			show.Line(w, "\nSymbols")
		}
		show.Line(w, "%3d  %.3f  %s\n%12s%s", i+1, hit.Score, hit.Symbol, "", strings.Join(hit.Why, "; "))
	}
	return w.Flush()
}
