package locate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/sandbox"
)

// BuildWorkspace is [Build] for the workspace of a sandbox, less what git ignores there,
// and with its history. For as long as the sandbox is open, the index's tools and
// [Index.Current] follow the edits that are made in it.
func BuildWorkspace(ctx context.Context, workspace sandbox.Commander, o Options) (*Index, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	past := o.readHistory(func() (*History, error) { return historyIn(ctx, workspace) })
	f := &follower{workspace: workspace, cache: o.Cache, noIgnore: o.NoIgnore, past: sync.OnceValue(past)}
	return f.update(ctx)
}

// Survey indexes the workspace of a sandbox by [BuildWorkspace], and ranks it for an issue with no model.
func Survey(ctx context.Context, workspace sandbox.Commander, issue string, o Options) (*Index, Result, error) {
	index, err := BuildWorkspace(ctx, workspace, o)
	if err != nil {
		return nil, Result{}, err
	}
	found, err := Locator{}.Locate(ctx, index, issue)
	return index, found, err
}

// Current returns the index of a sandbox's workspace as that is now. It reads only the
// files that have changed. An index that [BuildWorkspace] did not make returns itself.
func (ix *Index) Current(ctx context.Context) (*Index, error) {
	if ix.follower == nil {
		return ix, nil
	}
	return ix.follower.update(ctx)
}

// A follower keeps the latest index of a workspace.
type follower struct {
	workspace sandbox.Commander
	cache     *Cache
	noIgnore  bool
	past      func() *History

	mu     sync.Mutex
	latest *Index
	stamps map[string]string // of the files, from before latest read them
}

func (f *follower) update(ctx context.Context) (*Index, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	stamps, err := list(ctx, f.workspace, f.noIgnore)
	if err != nil {
		return nil, err
	}
	if f.latest != nil && maps.Equal(stamps, f.stamps) {
		return f.latest, nil
	}
	same := func(name string) bool { return stamps[name] == f.stamps[name] }
	changed, err := fetch(ctx, f.workspace, slices.DeleteFunc(slices.Sorted(maps.Keys(stamps)), same))
	if err != nil {
		return nil, err
	}
	o := graph.Options{Cache: (*graph.Cache)(f.cache)}
	if f.latest != nil {
		o.Kept = slices.DeleteFunc(slices.Clone(f.latest.graph.Files), func(file graph.File) bool { return !same(file.Path) })
	}
	g, err := graph.Build(ctx, changed, o)
	if err != nil {
		return nil, fmt.Errorf("locate: indexing: %w", err)
	}
	f.latest, f.stamps = newIndex(g, f.past()), stamps
	f.latest.follower = f
	return f.latest, nil
}
