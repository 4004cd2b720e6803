// Package projects is the suite of whole small projects: a specification that
// fixes an interface, hidden tests, and a reference solution.
//
// Its twelve tasks, in the tiers simple, intermediate and complex, are
// model-written, and so are their tests and references. A solution is
// {"files": {path: content}}, and the hidden tests alone decide its verdict. The
// project's own tests and their coverage are recorded as metrics.
package projects

import (
	"cmp"
	"context"
	_ "embed"
	"slices"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// answerForm follows a specification for scaffolds that do not know this suite.
//
//go:embed answer.txt
var answerForm string

// Options configure the suite.
type Options struct {
	// Opener makes a sandbox for each agent and for each run of tests.
	Opener sandbox.Opener
	// Config describes them. Its Python needs pytest and coverage, and fastapi and
	// httpx for one task. One run of tests has 60 seconds unless it says otherwise.
	Config sandbox.Config
	// Workspaces, if set, is a host directory in which each graded project is
	// kept with its verdict, in a folder named by the time and the task.
	Workspaces string
}

// Load returns the built-in tasks if source is "" or "projects", those of one
// tier if it is "simple", "intermediate" or "complex", and otherwise the tasks
// in the folder source.
//
// A task is a folder that holds spec.md, the hidden tests in tests/, and
// optionally reference/ and needs.txt, which lists the modules to have installed.
// The folder's name is the task's id, and the folder above it is its tier.
func Load(ctx context.Context, source string, o Options) (bench.Suite, error) {
	tasks, variant, err := readTasks(ctx, source)
	if err != nil {
		return nil, err
	}
	listing := bench.Listing{
		Name: "projects", Variant: variant, DataHash: records.Hash(tasks),
		// This follows the prompts. A test tells when the grader needs a "+1" after it.
		Version: records.Hash([]string{answerForm, project.Generator{}.Version()})[:8],
		Limits:  agent.Limits{Steps: 4, Time: 15 * time.Minute},
	}
	if slices.Contains(tiers, source) {
		tasks = slices.DeleteFunc(tasks, func(t task) bool { return t.Tier != source })
	}
	o.Config.Limits.Time = cmp.Or(o.Config.Limits.Time, time.Minute)
	s := &suite{tester: project.Tester{Opener: o.Opener, Config: o.Config}, workspaces: o.Workspaces}
	return &taskset.Suite[task]{Set: taskset.New(listing, tasks), PrepareTask: s.prepare, GradeTask: s.grade}, nil
}

// A suite holds what the tasks share.
type suite struct {
	tester     project.Tester
	workspaces string
	sound      sync.Map // the ids of tasks whose reference has passed
}

// An assignment is what this package's scaffolds are given. It holds neither the
// hidden tests nor the reference.
type assignment struct {
	spec   string
	tester project.Tester
}

// prepare opens a sandbox, for the scaffolds that try their code before they answer.
func (s *suite) prepare(ctx context.Context, t task, _ bench.Setup) (bench.Problem, error) {
	if err := s.tester.Ready(ctx, t.Needs...); err != nil {
		return bench.Problem{}, err
	}
	config := s.tester.Config
	config.Workspace = ""
	box, err := s.tester.Opener.Open(ctx, config)
	if err != nil {
		return bench.Problem{}, err
	}
	p := bench.Problem{
		Statement: t.Spec + "\n" + answerForm, Instructions: "Pass the project's JSON object to final_answer.", Language: "json",
		Sandbox: box, Close: box.Close, Data: assignment{t.Spec, s.tester},
		Check: func(_ context.Context, answer agent.Value) (agent.Value, error) {
			files, err := project.Parse(answer.String())
			return agent.Value(files.JSON()), err
		},
	}
	if t.Reference != nil {
		p.Reference = t.Reference.JSON()
	}
	return p, nil
}
