package custom

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

const kindNoAnswer = "no_answer"

// ErrNoJudge is matched by the error for a task with a rubric and no [Options.Judge].
var ErrNoJudge = errors.New("a rubric needs a judging model")

// Options configure the suite.
type Options struct {
	// Opener makes a sandbox for each attempt and each check, as Config describes it.
	Opener sandbox.Opener
	Config sandbox.Config
	// Judge is the model that applies rubrics. Its name is part of the results' identity.
	Judge bench.Model
}

// Load reads the tasks in source, a file or a URL. It is CSV if its name ends in .csv
// or .tsv, and otherwise JSON Lines. An error names the line and the field at fault.
func Load(ctx context.Context, source string, o Options) (bench.Suite, error) {
	if source == "" {
		return nil, errors.New("the suite custom needs a file of tasks")
	}
	o.Config.Workspace = ""
	s := &suite{Options: o, dir: &folder{trees: map[string]tree{}}}
	name, _, _ := strings.Cut(path.Base(source), "?") // the query of a URL may hold a secret
	if _, err := os.Stat(source); err == nil {
		name = filepath.Base(source)
		s.dir.path, s.dir.tasks = filepath.Dir(source), name
	}
	tasks, err := taskset.Load(ctx, source, nil, "id", func(row *records.Record) task { return readTask(row, s.dir) })
	if err != nil {
		return nil, err
	}
	listing := bench.Listing{
		Name: "custom", Variant: strings.TrimSuffix(name, path.Ext(name)), Version: "1", DataHash: records.Hash(tasks),
		Limits: agent.Limits{Steps: 20, Time: 15 * time.Minute}, Private: taskset.Private(source),
	}
	for _, f := range lo.UniqBy(lo.FlatMap(tasks, func(t task, _ int) []file { return t.CheckFiles }), func(f file) string { return f.source }) {
		if f.source != "" {
			listing.Private = append(listing.Private, filepath.Join(s.dir.path, f.source))
		}
	}
	if judged, found := lo.Find(tasks, func(t task) bool { return t.Rubric != "" }); found {
		if o.Judge.Name == "" {
			return nil, fmt.Errorf("%s: task %s: %w", name, judged.ID, ErrNoJudge)
		}
		listing.Labels = map[string]string{"judge": o.Judge.Name}
	}
	s.Set = taskset.New(listing, tasks)
	return s, nil
}

type suite struct {
	taskset.Set[task]
	Options
	dir   *folder
	sound sync.Map // the ids of the tasks that vet has passed
	// judgeFault is the error of a judge that refuses every request.
	judgeFault atomic.Pointer[error]
}

func (s *suite) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	t, err := s.Find(setup.TaskID)
	if err != nil {
		return bench.Problem{}, err
	}
	if fault := s.judgeFault.Load(); fault != nil && t.Rubric != "" {
		return bench.Problem{}, *fault
	}
	if err := s.vet(ctx, t); err != nil {
		return bench.Problem{}, err
	}
	box, err := s.open(ctx, t)
	if err != nil {
		return bench.Problem{}, err
	}
	return bench.Problem{
		Statement: t.statement(), Instructions: t.instructions(), FinalState: t.Check != "",
		Sandbox: box, Tools: []agent.Tool{agent.ShellTool(box)}, Close: box.Close,
		Reference: t.Reference, RunReference: func(ctx context.Context) error { return runReference(ctx, box, t) },
	}, nil
}

// open returns a sandbox with t's files.
func (s *suite) open(ctx context.Context, t task) (sandbox.Sandbox, error) {
	if s.Opener == nil {
		return nil, errors.New("the suite custom has no Opener")
	}
	box, err := s.Opener.Open(ctx, s.Config)
	if err != nil {
		return nil, err
	}
	if err := s.dir.place(ctx, box, t.Files); err != nil {
		box.Close()
		return nil, err
	}
	return box, nil
}

func (s *suite) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
	t, err := s.Find(sub.TaskID)
	switch {
	case err != nil:
		return bench.Verdict{}, err
	case t.Check != "" && sub.Sandbox == nil:
		return bench.Verdict{}, errors.New("a check needs the files that the agent left, so it cannot grade an answer from elsewhere")
	case t.Check != "":
		return s.check(ctx, t, sub.Sandbox, sub.Solution)
	case t.Rubric != "":
		return s.gradeRubric(ctx, t, sub.Solution)
	}
	return t.Expected.grade(sub.Solution), nil
}
