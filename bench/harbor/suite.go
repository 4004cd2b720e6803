// Package harbor runs tasks in the format of Harbor, in which Terminal-Bench and many
// other benchmarks are kept. A task is a folder:
//
//	task.toml          its settings
//	instruction.md     what the agent is asked to do
//	environment/       a Dockerfile, unless the settings name an image
//	tests/test.sh      which writes /logs/verifier/reward.txt or reward.json
//	solution/solve.sh  for the control [bench.Reference]; it is optional
//
// The agent works in a container of the task's image. Once it has ended, the tests are
// copied into that container and run there. Each reward is a metric of the verdict, and
// the task is resolved if the one named "reward" is at least 1. If none has that name,
// all must be at least 1.
//
// A task is input and not configuration. It gets the network and the host's variables
// only through [Options.Config], and one that needs what it cannot have is refused by
// name. The page docs/harbor.md lists those cases.
package harbor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// version is the listing's. It changes with the instructions and with the grading.
const version = "1"

// Options say where the tasks run and what they may have.
type Options struct {
	// Opener is a client of package docker or containerd. Only the first builds
	// Dockerfiles. Without one the suite can only list its tasks.
	Opener sandbox.Opener
	// Config adds to each task's settings, and its limits replace the task's.
	//
	//   - Network lets a Dockerfile's commands reach the network, and a task that asks for it.
	//   - AllowHosts is all that a task gets which asks for the whole network.
	//   - Env is set in each container, and fills a task's "${NAME}".
	//   - Image lends its Python to task images that have none. It defaults to python:3.12-slim.
	Config sandbox.Config
	// Offline runs tasks that ask for the whole network without any, rather than refuse them.
	Offline bool
	// OnRefused, if set, is given the reason for each task that cannot run here, and
	// the suite has the others. Without it such a task is an error of [Load].
	OnRefused func(error)
}

// A Suite is a [bench.Suite] of Harbor's tasks.
type Suite struct {
	options Options
	tasks   taskset.Set[*task]
	refused map[string]error // by the task's id

	building sync.Map // a channel that serves as a lock, by the image's name
	open     sync.Map // each *environment that is in use, by its sandbox's ID
}

// Load reads the task in dir, or else those in its folders. A task's id is the name of
// its folder, and its group is the category in its metadata.
//
// The error for a task that is sound but cannot run here matches [errors.ErrUnsupported].
func Load(ctx context.Context, dir string, o Options) (*Suite, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	folders, refusals, err := findTasks(dir)
	if err != nil {
		return nil, err
	}
	total := len(folders) + len(refusals)
	all, err := readTasks(ctx, folders)
	if err != nil {
		return nil, err
	}
	s := &Suite{options: o, refused: map[string]error{}}
	var usable []*task
	for _, t := range all {
		if err := o.admit(t); err != nil {
			s.refused[t.ID], refusals = err, append(refusals, err)
		} else {
			usable = append(usable, t)
		}
	}
	if len(usable) == 0 || len(refusals) > 0 && o.OnRefused == nil {
		return nil, fmt.Errorf("%d of %d tasks in %s cannot run:\n%w", len(refusals), total, dir, firstOf(refusals))
	}
	for _, err := range refusals {
		o.OnRefused(err)
	}
	limits := repo.DefaultLimits()
	limits.Time = 0 // each task has its own
	abs, _ := filepath.Abs(dir)
	listing := bench.Listing{Name: "harbor", Variant: filepath.Base(abs), Version: version, DataHash: records.Hash(all), Limits: limits, Private: []string{abs}}
	s.tasks = taskset.New(listing, usable)
	return s, nil
}

func (o Options) check() error {
	_, usable := o.Opener.(engine)
	switch {
	case o.Opener != nil && !usable:
		return errors.New("the suite harbor needs the executor docker or containerd, since its tasks are written for their own images")
	case o.Offline && (o.Config.Network || len(o.Config.AllowHosts) > 0):
		return errors.New("tasks cannot run offline and have a network too")
	}
	return nil
}

// firstOf joins as many errors as a person will read.
func firstOf(errs []error) error {
	const most = 20
	if len(errs) > most {
		errs = append(errs[:most:most], fmt.Errorf("and %d more", len(errs)-most))
	}
	return errors.Join(errs...)
}

// List describes the suite and the tasks that can run.
func (s *Suite) List(ctx context.Context, q bench.Query) (bench.Listing, error) {
	return s.tasks.List(ctx, q)
}

const (
	instructions = "You work in a Linux container. When you have finished, tests check its files and its running processes, " +
		"so do the work there and do not only describe it. Start a server in the background, with nohup and &, and leave it running. " +
		"Then give final_answer one line that says what you did."
	reminder = `Run shell commands as in print(bash("ls")). When the work is done, call final_answer.`
)

// Prepare starts the task's container, whose image it builds if need be. The
// problem's one tool is a shell.
func (s *Suite) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	t, err := s.tasks.Find(setup.TaskID)
	if err != nil {
		return bench.Problem{}, cmp.Or(s.refused[setup.TaskID], err)
	}
	e, err := s.start(ctx, t)
	if err != nil {
		return bench.Problem{}, fmt.Errorf("%s: %w", t.ID, err)
	}
	id, box := e.box.Info().ID, e.forAgent()
	s.open.Store(id, e)
	p := bench.Problem{
		Statement: t.instruction, Instructions: instructions, Sandbox: box, Tools: []agent.Tool{agent.ShellTool(box)},
		FinalState: true, RunReference: e.solve, Limits: agent.Limits{Time: t.settings.Agent.Timeout.or(time.Hour)},
		Close: func() error {
			s.open.Delete(id)
			return e.box.Close()
		},
	}
	if !slices.Contains(setup.Without, "bash") {
		p.Reminder = reminder
	}
	return p, nil
}

// Grade runs the task's tests in the sandbox of its problem. The solution's text
// has no part in the verdict.
func (s *Suite) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
	if sub.Sandbox == nil {
		return bench.Verdict{}, errors.New("a Harbor task is graded in the container that the agent worked in, so work that was done elsewhere cannot be graded")
	}
	stored, _ := s.open.Load(sub.Sandbox.Info().ID)
	e, ok := stored.(*environment)
	if !ok || e.task.ID != sub.TaskID {
		return bench.Verdict{}, fmt.Errorf("the sandbox is not that of an open problem for the task %s", sub.TaskID)
	}
	verdict, err := e.verify(ctx)
	if verdict.Status != bench.Resolved {
		verdict.Flags = slices.Clone(e.doubts)
	}
	verdict.Log = strings.TrimSpace(e.solveLog + verdict.Log)
	return verdict, err
}
