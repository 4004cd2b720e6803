package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// formatLocate is the export that is made from tasks, and not from stored results.
const formatLocate = "locate"

// chatFlags are the flags of that export.
type chatFlags struct {
	program *cli.Program
	tasks   string
	options locbench.ChatOptions
}

func addChatFlags(p *cli.Program) *chatFlags {
	f := &chatFlags{program: p}
	p.StringVar(&f.tasks, "tasks", "", "for locate: the tasks, as `SOURCE` of the suite locbench (default: lite)")
	p.StringVar(&f.options.Gold, "gold", "", "for locate: `FILE` of locations that replace those of the tasks")
	p.StringVar(&f.options.Repos, "repos", "", "for locate: `DIR` of the tasks' git clones")
	p.StringSliceVar(&f.options.HoldOut, "hold-out", nil, "for locate: keep these `REPOS` out of training (default: the smallest, with a fifth of the tasks)")
	p.IntVar(&f.options.PromptTokens, "context-tokens", 0, "for locate: cut each prompt to `N` tokens (default: 6000)")
	return f
}

// check refuses the flags that belong to the other kind of export.
func (f *chatFlags) check(format string) {
	p := f.program
	for _, name := range []string{"tasks", "gold", "repos", "hold-out", "context-tokens"} {
		p.Require(format == formatLocate || !p.Changed(name), "--%s is for --format locate", name)
	}
	for _, name := range []string{"db", "suite", "model", "scaffold", "run", "ids", "repeat"} {
		p.Require(format != formatLocate || !p.Changed(name), "--%s picks stored results, and --format locate reads --tasks", name)
	}
	p.Require(format != formatLocate || !p.Changed("prices"), "--prices is for stored results, and --format locate reads --tasks")
}

func (f *chatFlags) write(ctx context.Context, dir string) error {
	p := f.program
	p.Require(dir != "" && dir != "-" && f.options.Repos != "", "--format locate needs --repos DIR and --output DIR")
	p.Require(f.options.PromptTokens >= 0, "--context-tokens cannot be negative")
	if err := p.Check(); err != nil {
		return err
	}
	f.options.OnTask = func(done, all int) {
		if done%25 == 0 {
			cli.Logf("%d of %d tasks", done, all)
		}
	}
	split, err := locbench.WriteChats(ctx, dir, cmp.Or(f.tasks, "lite"), f.options)
	if err == nil {
		cli.Logf("train.jsonl has %d chats. Held out are %s: test.jsonl has their %d chats, and test-tasks.jsonl their %d tasks.",
			split.Train, strings.Join(split.HeldOut, ", "), split.Test, split.TestTasks)
	}
	if err == nil && split.Unused > 0 {
		cli.Logf("There is no chat for %s whose fix changes no existing function.", clip.Count(split.Unused, "task"))
	}
	return err
}
