package repo_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A countingBox counts the runs of the helper's lookups, and the other commands, which
// it can make fail.
type countingBox struct {
	sandbox.Sandbox
	lookups, others atomic.Int64
	failOthers      bool
}

func (b *countingBox) Run(ctx context.Context, c sandbox.Command) (sandbox.Result, error) {
	if slices.Contains(c.Args, "definitions.find") || slices.Contains(c.Args, "symbols.references") {
		b.lookups.Add(1)
		return b.Sandbox.Run(ctx, c)
	}
	b.others.Add(1)
	if b.failOthers {
		return sandbox.Result{}, errors.New("too large")
	}
	return b.Sandbox.Run(ctx, c)
}

func TestLaterLookupsStartTheHelperOnce(t *testing.T) {
	const definition = "search_function_or_class_definition_in_code"
	for _, indexable := range []bool{true, false} {
		t.Run(fmt.Sprint("indexable=", indexable), func(t *testing.T) {
			box := new(countingBox)
			opener := sandbox.OpenerFunc(func(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
				inner, err := local(t).Open(ctx, c)
				testenv.Check(t, err)
				box.Sandbox = inner
				return box, nil
			})
			w := open(t, opener, testrepo.New(t, files{
				"sums.go": "package sums\n\nfunc Add() {}\n\nfunc Twice() { Add(); Add() }\n", "tool.py": "def Twi(): pass\n",
			}), repo.Options{})
			box.failOthers = !indexable
			inPython, first := w.call(definition, "Twi"), w.call(definition, "Add")
			contains(t, first, "sums.go")

			box.lookups.Store(0)
			box.others.Store(0)
			equal(t, w.call(definition, "Add"), first)
			contains(t, w.call("find_references", "Add"), "Twice")
			equal(t, w.call(definition, "Twi"), inPython)
			if box.lookups.Load() != 3 || !indexable && box.others.Load() != 0 {
				t.Errorf("3 lookups took %d runs of the helper and %d other commands", box.lookups.Load(), box.others.Load())
			}
		})
	}
}
