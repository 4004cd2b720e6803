package swebench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// version is the [bench.Listing.Version].
const version = "1+1"

// Options say where a suite's tasks run. Without an Opener a suite can only
// list its tasks and grade logs.
type Options struct {
	// Opener opens one sandbox for each attempt and another to grade it. It must
	// run containers, unless Repos is set.
	Opener sandbox.Opener
	// Config is the base of each sandbox's configuration. The suite sets the
	// workspace, and gives zero limits values that suit a test run.
	//
	// Config.Image, if set, replaces each task's own. With Repos, Config.Python is
	// the interpreter that has the repository's dependencies, of any version. In
	// both, {id}, {repo} and {version} stand for the task's id, its repository as
	// owner__name, and that one's version.
	Config sandbox.Config
	// Repos is a host directory of git clones, bare or not, named owner__name,
	// owner/name or name. If it is set no image is used: each sandbox gets a
	// new checkout of the task's commit. The clones are only read.
	Repos string
	// Setup is a shell command that each sandbox runs first, in the repository,
	// as for a build. What it changes is no part of a patch.
	Setup string
	// RemoveImages has a task's [bench.Task.Release] remove its image, unless that
	// was there before the suite needed it. It applies if the Opener is a
	// containerd or docker client, or has their Has and Remove methods.
	RemoveImages bool
	// GraderNetwork gives the grader a network, as the official harness does,
	// while the agent, which could look up the fix, stays without.
	GraderNetwork bool
	// TestTimeout bounds one run of the hidden tests. It defaults to 30 minutes.
	TestTimeout time.Duration
}

// A Suite is a set of SWE-bench tasks. It is safe for concurrent use.
type Suite struct {
	options  Options
	listing  bench.Listing
	byID     map[string]*instance
	images   imageLedger
	controls controls
}

var _ bench.Suite = (*Suite)(nil)

// Load reads tasks from source: a file, a URL, or the data set "lite",
// "verified", "full", "live-lite" or "live-verified", which is downloaded once.
func Load(ctx context.Context, source string, options Options) (*Suite, error) {
	rows, err := records.Load(ctx, source, records.SWEBench())
	if err != nil {
		return nil, err
	}
	s := &Suite{options: options.withDefaults(), byID: map[string]*instance{}}
	if options.RemoveImages {
		s.images.store, _ = options.Opener.(imageStore)
	}
	var all []*instance
	for _, row := range rows {
		t := readInstance(row)
		if s.byID[t.ID] != nil {
			row.Failf("instance_id", "repeats %q", t.ID)
		}
		if err := row.Err(); err != nil {
			return nil, err
		}
		s.byID[t.ID], all = t, append(all, t)
		s.listing.Tasks = append(s.listing.Tasks, bench.Task{ID: t.ID, Hash: records.Hash(t), Group: t.Repo, Release: s.images.releaser(t)})
	}
	s.listing.Name, s.listing.Version, s.listing.DataHash = "swebench", version, records.Hash(all)
	for _, t := range all {
		t.Image = cmp.Or(t.expand(options.Config.Image), t.Image)
	}
	s.listing.Variant = variant(source, all, options)
	s.listing.Limits = repo.DefaultLimits()
	return s, nil
}

// variant names the data set, or else the shapes of its rows.
func variant(source string, all []*instance, options Options) string {
	name := strings.ToLower(source)
	if records.SWEBench()[name] == "" {
		var shapes []string
		for _, t := range all {
			shapes = append(shapes, t.Shape)
		}
		slices.Sort(shapes)
		name = strings.Join(slices.Compact(shapes), "+")
	}
	if options.Repos != "" {
		name += "/checkout" // not comparable with results from the official images
	}
	return name
}

func (o Options) withDefaults() Options {
	o.TestTimeout = cmp.Or(o.TestTimeout, 30*time.Minute)
	limits := &o.Config.Limits
	limits.Time = cmp.Or(limits.Time, 2*time.Minute)
	limits.Memory = cmp.Or(limits.Memory, 8<<30)
	limits.Disk = cmp.Or(limits.Disk, 8<<30)
	limits.Processes = cmp.Or(limits.Processes, 2048)
	limits.OpenFiles = cmp.Or(limits.OpenFiles, 4096)
	return o
}

// List describes the suite. A task's group is its repository.
func (s *Suite) List(context.Context, bench.Query) (bench.Listing, error) {
	listing := s.listing
	listing.Tasks = slices.Clone(listing.Tasks)
	return listing, nil
}

var errNoOpener = errors.New("swebench: running a task needs Options.Opener")

func (s *Suite) find(id string) (*instance, harness.Recipe, error) {
	t := s.byID[id]
	if t == nil {
		return nil, harness.Recipe{}, fmt.Errorf("swebench: no task has the id %q", id)
	}
	recipe, err := t.recipe()
	return t, recipe, err
}
