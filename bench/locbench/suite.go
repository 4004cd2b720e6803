// Package locbench measures localization on data sets in the shape of
// SWE-bench: whether the files and functions that a task's real fix changed
// come near the top of a ranking.
//
// Each base commit is read from a local clone, with no checkout, and nothing of
// the repository is run. [Scaffolds] and [Dense] have a scaffold for each mode of
// package locate. [CodeAct] and [Rewrite] put localization to work on SWE-bench
// itself.
//
// A solution is a ranking: the JSON of a [locate.Result], or an object with
// found_files and found_entities. Its metrics are file@1, 3 and 5 and function@5
// and 10. It is resolved if it hits at function@10 or, when the fix changes no
// existing function, at file@5.
package locbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/internal/records"
)

// Options configure the suite.
type Options struct {
	// Repos is a host directory of git clones, bare or not, named owner__name,
	// owner/name or name. The clones are only read, and not until they are needed.
	Repos string
	// Gold, if set, is a file of rows with instance_id, gold_files and
	// gold_entities, which take the place of the tasks' own. A task that it
	// lacks, or marks as not scored, is left out.
	Gold string
}

type suite struct {
	repos string
	cache locate.Cache
	tasks []*task
	byID  map[string]*task

	// Indexing uses every core, and an experiment runs a task's scaffolds one
	// after another, so there is one index at a time.
	mu      sync.Mutex
	indexed *task
	index   *locate.Index
}

// Load reads tasks from source: a file, a URL, or SWE-bench's "lite", "verified"
// or "full", which is downloaded once. A row needs instance_id, repo, base_commit
// and problem_statement, and either edit_functions or patch.
func Load(ctx context.Context, source string, o Options) (bench.Suite, error) {
	tasks, err := loadTasks(ctx, source, o.Gold)
	if err != nil {
		return nil, fmt.Errorf("locbench: %w", err)
	}
	s := &suite{repos: o.Repos, tasks: tasks, byID: map[string]*task{}}
	for _, t := range tasks {
		s.byID[t.ID] = t
	}
	return s, nil
}

// List describes the suite. Its variant says where the gold comes from.
func (s *suite) List(context.Context, bench.Query) (bench.Listing, error) {
	listing := bench.Listing{Name: "locbench", Variant: "patch", Version: "1", DataHash: records.Hash(s.tasks)}
	for _, t := range s.tasks {
		listing.Tasks = append(listing.Tasks, bench.Task{ID: t.ID, Hash: records.Hash(t), Group: t.Repo})
		if t.Gold != nil {
			listing.Variant = "labelled"
		}
	}
	return listing, nil
}

const instructions = `Find the code that must change to resolve the issue. Do not repair it. Give final_answer an object such as ` +
	`{"files": ["pkg/mod.py"], "symbols": [{"path": "pkg/mod.py", "name": "Class.method"}]}, with up to 5 files and 10 symbols, the likeliest first.`

// problem is the [bench.Problem.Data] of this suite.
type problem struct {
	index    *locate.Index
	recorded *ranking
}

// Prepare indexes the task's base commit. The problem has the index's tools and
// no sandbox.
func (s *suite) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	t, err := s.task(setup.TaskID)
	if err != nil {
		return bench.Problem{}, err
	}
	index, err := s.indexOf(ctx, t)
	if err != nil {
		return bench.Problem{}, err
	}
	gold, err := s.gold(ctx, t)
	return bench.Problem{
		Statement: t.Statement, Instructions: instructions, Language: "json", Tools: index.Tools(),
		Reference: gold.String(), Data: problem{index, t.Recorded},
		Check: func(_ context.Context, answer agent.Value) (agent.Value, error) {
			return nil, json.Unmarshal([]byte(answer.String()), new(ranking))
		},
	}, err
}

func (s *suite) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
	t, err := s.task(sub.TaskID)
	if err != nil {
		return bench.Verdict{}, err
	}
	gold, err := s.gold(ctx, t)
	if err != nil {
		return bench.Verdict{}, err
	}
	return judge(gold, sub.Solution), nil
}

func (s *suite) task(id string) (*task, error) {
	if t := s.byID[id]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("locbench: there is no task %q", id)
}

func (s *suite) gold(ctx context.Context, t *task) (ranking, error) {
	if t.Gold != nil {
		return *t.Gold, nil
	}
	if gold := t.derived.Load(); gold != nil {
		return *gold, nil
	}
	index, err := s.indexOf(ctx, t)
	if err != nil {
		return ranking{}, err
	}
	gold := goldOf(t.Patch, index.Symbols)
	t.derived.Store(&gold)
	return gold, nil
}

func (s *suite) indexOf(ctx context.Context, t *task) (*locate.Index, error) {
	if !parsesPython && (strings.Contains(t.Patch, ".py") || t.Gold != nil && strings.Contains(t.Gold.String(), ".py")) {
		return nil, errors.New("locbench: this program was built without cgo, and so cannot score functions in Python")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.indexed == t {
		return s.index, nil
	}
	dir, err := gitfs.FindClone(s.repos, t.Repo)
	if err != nil {
		return nil, fmt.Errorf("locbench: %w", err)
	}
	tree, err := gitfs.Open(ctx, dir, t.Commit)
	if err != nil {
		return nil, fmt.Errorf("locbench: %w", err)
	}
	defer tree.Close()
	index, err := locate.Build(ctx, tree, locate.Options{Cache: &s.cache})
	if err != nil {
		return nil, err
	}
	s.indexed, s.index = t, index
	return index, nil
}
