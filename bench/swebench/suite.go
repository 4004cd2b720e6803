package swebench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// version is the [bench.Listing.Version]. A test ties it to the prompts and the grader.
const version = "2"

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
	// new checkout of the task's commit. The clones are only read. For the tasks of
	// one repository it may be the clone itself.
	//
	// Mined tasks need it. They use the clone's virtualenv and node_modules and
	// the host's toolchains, or in a container those of Config.Image.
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
type Suite struct{ tasks taskset.Set[*instance] }

// Load reads tasks from source: a file, a URL, or the data set "lite",
// "verified", "full", "live-lite" or "live-verified", which is downloaded once.
func Load(ctx context.Context, source string, options Options) (*Suite, error) {
	all, err := taskset.Load(ctx, source, records.SWEBench(), "instance_id", readInstance)
	if err != nil {
		return nil, err
	}
	options.setDefaults()
	var images *pulledImages
	if store, ok := options.Opener.(imageStore); ok && options.RemoveImages {
		images = &pulledImages{store: store, pulled: map[string]bool{}, users: map[string]string{}}
	}
	private := taskset.Private(source)
	for _, name := range lo.Uniq(lo.Map(all, func(t *instance, _ int) string { return t.Repo })) {
		if clone, err := gitfs.FindClone(options.Repos, name); err == nil { // its history holds the fixes
			private = append(private, clone)
		}
	}
	for _, t := range all {
		if t.Shape == minedRow && options.Opener != nil && options.Repos == "" {
			return nil, fmt.Errorf("%s: %w", source, errNoRepos)
		}
		t.options, t.images = &options, images
	}
	return &Suite{taskset.New(bench.Listing{
		Name: "swebench", Variant: variant(source, all, options), Version: version,
		DataHash: records.Hash(all), Limits: repo.DefaultLimits(), Private: private,
	}, all)}, nil
}

// variant names the data set, or else the shapes of its rows.
func variant(source string, all []*instance, options Options) string {
	name := strings.ToLower(source)
	if records.SWEBench()[name] == "" {
		shapes := map[string]bool{}
		for _, t := range all {
			shapes[t.Shape] = true
		}
		name = strings.Join(slices.Sorted(maps.Keys(shapes)), "+")
	}
	if options.Repos != "" {
		name += "/checkout" // not comparable with results from the official images
	}
	return name
}

// setDefaults leaves room for a build and for a whole test suite, which a
// sandbox's own defaults do not.
func (o *Options) setDefaults() {
	o.TestTimeout = cmp.Or(o.TestTimeout, 30*time.Minute)
	limits := &o.Config.Limits
	limits.Time = cmp.Or(limits.Time, 2*time.Minute)
	limits.Memory = cmp.Or(limits.Memory, 8<<30)
	limits.Disk = cmp.Or(limits.Disk, 8<<30)
	limits.Processes = cmp.Or(limits.Processes, 2048)
	limits.OpenFiles = cmp.Or(limits.OpenFiles, 4096)
}

// List describes the suite. A task's group is its repository.
func (s *Suite) List(ctx context.Context, q bench.Query) (bench.Listing, error) {
	return s.tasks.List(ctx, q)
}

// task returns a task that can be tested.
func (s *Suite) task(id string) (*instance, error) {
	t, err := s.tasks.Find(id)
	if err != nil {
		return nil, err
	}
	return t, t.unsupported
}

// An imageStore is a containerd or Docker client.
type imageStore interface {
	Has(ctx context.Context, image string) (bool, error)
	Remove(ctx context.Context, image string) error
}

// pulledImages carries out [Options.RemoveImages]. Its lock is held while the
// store is asked, so that no task starts on an image that is being removed.
type pulledImages struct {
	store imageStore

	mu     sync.Mutex
	pulled map[string]bool   // false for an image that was there before
	users  map[string]string // the image of each task that is not released yet
}

// claim must come before a task's image is opened, which may pull it.
func (p *pulledImages) claim(ctx context.Context, task, image string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.pulled[image]; !known {
		present, err := p.store.Has(ctx, image)
		if err != nil {
			return fmt.Errorf("looking for the image %s: %w", image, err)
		}
		p.pulled[image] = !present
	}
	p.users[task] = image
	return nil
}

// release removes an image that was pulled, unless another task still needs it.
func (p *pulledImages) release(ctx context.Context, task, image string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.users, task)
	if !p.pulled[image] || slices.Contains(slices.Collect(maps.Values(p.users)), image) {
		return nil
	}
	present, err := p.store.Has(ctx, image) // the pull may have failed
	if present {
		err = p.store.Remove(ctx, image)
	}
	if err != nil {
		return fmt.Errorf("removing the image %s: %w", image, err)
	}
	delete(p.pulled, image)
	return nil
}
