// Package catalog has this module's suites and scaffolds by name, as the programs
// offer them.
//
// A suite from here starts its own executor, and labels its results with the
// options that shape them. So an experiment written in Go has the same run ids as
// the "bench run" that says the same, and each reuses the other's stored results.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/custom"
	"github.com/agentsmith/agentsmith/bench/harbor"
	"github.com/agentsmith/agentsmith/bench/humaneval"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/bench/mbpp"
	"github.com/agentsmith/agentsmith/bench/projects"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

// Options say which tasks a suite has and where they run. Each suite reads those
// that it knows; see its own package.
type Options struct {
	// Tasks is a file, a URL or the name of a public data set. It defaults to the
	// suite's usual one, which for MBPP is the test split of mbpp-sanitized.
	Tasks string
	// Sandbox chooses the executor and describes the sandboxes.
	Sandbox auto.Options
	// Tools are given to each agent besides its task's own.
	Tools []agent.Tool
	// Images are shown with each task, and are part of its result's identity.
	Images []provider.Image
	// Limits, if any is set, replace the suite's default limits.
	Limits agent.Limits
	// NoExecutor starts none. The suite can then only list its tasks and grade logs.
	NoExecutor bool
	// Private names further paths that no agent may read, such as the database of results.
	Private []string

	// Split is for mbpp, Gold for locbench and Workspaces for projects.
	Split, Gold, Workspaces string
	// Judge is for custom.
	Judge bench.Model
	// Offline and OnRefused are for harbor.
	Offline   bool
	OnRefused func(error)
	// Repos is for swebench and locbench. The rest are for swebench.
	Repos, Setup              string
	KeepImages, GraderNetwork bool
	TestTimeout               time.Duration
}

// loaders are the suites by name.
var loaders = map[string]func(context.Context, Options, *auto.Executor) (bench.Suite, error){
	"mbpp": func(ctx context.Context, o Options, e *auto.Executor) (bench.Suite, error) {
		if o.Tasks == "" {
			o.Tasks, o.Split = "mbpp-sanitized", cmp.Or(o.Split, "test")
		}
		return mbpp.Load(ctx, o.Tasks, mbpp.Options{Opener: e.Opener, Config: e.Config, Split: o.Split})
	},
	"humaneval": func(ctx context.Context, o Options, e *auto.Executor) (bench.Suite, error) {
		return humaneval.Load(ctx, cmp.Or(o.Tasks, "humaneval"), humaneval.Options{Opener: e.Opener, Config: e.Config})
	},
	"swebench": func(ctx context.Context, o Options, e *auto.Executor) (bench.Suite, error) {
		return swebench.Load(ctx, cmp.Or(o.Tasks, "lite"), swebench.Options{
			Opener: e.Opener, Config: e.Config, Repos: o.Repos, Setup: o.Setup,
			RemoveImages: !o.KeepImages, GraderNetwork: o.GraderNetwork, TestTimeout: o.TestTimeout,
		})
	},
	"projects": func(ctx context.Context, o Options, e *auto.Executor) (bench.Suite, error) {
		return projects.Load(ctx, o.Tasks, projects.Options{Opener: e.Opener, Config: e.Config, Workspaces: o.Workspaces})
	},
	"custom": func(ctx context.Context, o Options, e *auto.Executor) (bench.Suite, error) {
		return custom.Load(ctx, o.Tasks, custom.Options{Opener: e.Opener, Config: e.Config, Judge: o.Judge})
	},
	"harbor": func(ctx context.Context, o Options, e *auto.Executor) (bench.Suite, error) {
		return harbor.Load(ctx, o.Tasks, harbor.Options{Opener: e.Opener, Config: e.Config, Offline: o.Offline, OnRefused: o.OnRefused})
	},
	"locbench": func(ctx context.Context, o Options, _ *auto.Executor) (bench.Suite, error) {
		return locbench.Load(ctx, cmp.Or(o.Tasks, "lite"), locbench.Options{Repos: o.Repos, Gold: o.Gold})
	},
}

// SuiteNames returns the names that [Open] takes, sorted.
func SuiteNames() []string { return slices.Sorted(maps.Keys(loaders)) }

// A Suite is a [bench.Suite] together with its executor.
type Suite struct {
	// Suite is what its own package has loaded.
	bench.Suite

	options  Options
	executor *auto.Executor
}

// Open starts an executor and loads the suite of that name. The caller closes it.
func Open(ctx context.Context, name string, o Options) (_ *Suite, err error) {
	load := loaders[name]
	if load == nil {
		return nil, fmt.Errorf("there is no suite %q: want one of %s", name, strings.Join(SuiteNames(), ", "))
	}
	if name == "swebench" {
		o.Sandbox.TaskImages, o.Sandbox.ProjectPython = o.Repos == "", o.Repos != ""
	}
	if name == "harbor" { // Docker comes first, since only it builds a Dockerfile
		o.Sandbox.TaskImages, o.Sandbox.Candidates = true, []string{"docker", "containerd"}
	}
	s := &Suite{options: o, executor: &auto.Executor{Config: o.Sandbox.Config, Closer: io.NopCloser(nil)}}
	if !o.NoExecutor && name != "locbench" { // which runs no code
		s.executor, err = auto.Start(ctx, o.Sandbox)
		if err != nil {
			return nil, err
		}
	}
	s.Suite, err = load(ctx, o, s.executor)
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the executor.
func (s *Suite) Close() (err error) {
	if closer, ok := s.Suite.(io.Closer); ok { // it may hold sandboxes of the executor
		err = closer.Close()
	}
	return errors.Join(err, s.executor.Close())
}

// List adds the labels, the limits and the private paths of the options to the suite's listing.
func (s *Suite) List(ctx context.Context, q bench.Query) (bench.Listing, error) {
	listing, err := s.Suite.List(ctx, q)
	listing.Limits = cmp.Or(s.options.Limits, listing.Limits)
	listing.Labels = lo.Assign(s.options.Labels(), listing.Labels)
	listing.Private = slices.Concat(listing.Private, taskset.Private(s.options.Tasks), s.options.Private)
	var tools []string
	for _, tool := range s.options.Tools {
		tools = append(tools, tool.Spec().Name)
	}
	listing.Labels["extra_tools"] = strings.Join(tools, ",")
	maps.DeleteFunc(listing.Labels, func(_, value string) bool { return value == "" })
	return listing, err
}

// Prepare adds the tools and the images of the options to the suite's problem.
func (s *Suite) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	problem, err := s.Suite.Prepare(ctx, setup)
	problem.Tools = slices.Concat(problem.Tools, s.options.Tools)
	problem.Images = slices.Concat(problem.Images, s.options.Images)
	return problem, err
}

// Labels returns the labels that a suite opened with o adds to its results: one for the
// images, and one for each option of the sandboxes and the grader that shapes a result.
// An option at its default has an empty label, which is not stored. An executor that is
// not named is left out, so that machines which choose differently share their results.
//
// Stored results are found by these names and values, so they must never change.
func (o Options) Labels() map[string]string {
	when := func(set bool, value string) string {
		if set {
			return value
		}
		return ""
	}
	var images []string
	for _, image := range o.Images { // the model reads an image's name too
		images = append(images, image.Name+"@"+picture.Hash(image.Data)[:16])
	}
	return map[string]string{
		"attach":         strings.Join(images, ","),
		"executor":       when(o.Sandbox.Name != "auto", o.Sandbox.Name),
		"image":          o.Sandbox.Config.Image,
		"python":         o.Sandbox.Config.Python,
		"with":           strings.Join(slices.Compact(slices.Sorted(slices.Values(o.Sandbox.Config.Packages))), " "),
		"network":        when(o.Sandbox.Config.Network, "on"),
		"allow_hosts":    strings.Join(slices.Compact(slices.Sorted(slices.Values(o.Sandbox.Config.AllowHosts))), ","),
		"grader_network": when(o.GraderNetwork, "on"),
		"workspace":      when(o.Repos != "", "checkout"),
		"setup":          o.Setup,
		"test_timeout":   when(o.TestTimeout != 0 && o.TestTimeout != 30*time.Minute, strconv.FormatFloat(o.TestTimeout.Seconds(), 'f', -1, 64)),
	}
}

// GradeLog implements [bench.LogGrader] for a suite that does.
func (s *Suite) GradeLog(ctx context.Context, log bench.TestLog) (bench.Verdict, error) {
	grader, ok := s.Suite.(bench.LogGrader)
	if !ok {
		return bench.Verdict{}, errors.New("this suite grades predictions, not logs")
	}
	return grader.GradeLog(ctx, log)
}
