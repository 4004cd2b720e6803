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
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/internal/records"
)

// version is the [bench.Listing.Version]. A test ties it to the prompts and the scorer.
const version = "2"

// Options configure the suite.
type Options struct {
	// Repos is a host directory of git clones, bare or not, named owner__name,
	// owner/name or name, or else the one clone itself. The clones are only read,
	// and not until they are needed.
	Repos string
	// Gold, if set, is a file of rows with instance_id, gold_files and
	// gold_entities, which take the place of the tasks' own. A task that it
	// lacks, or marks as not scored, is left out.
	Gold string
}

// A suite indexes the tasks' commits, for the scaffolds and for the gold.
type suite struct {
	repos string
	cache locate.Cache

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
		return nil, err
	}
	// The variant says where the gold comes from.
	listing := bench.Listing{Name: "locbench", Variant: "patch", Version: version, DataHash: records.Hash(tasks)}
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.Gold != nil }) {
		listing.Variant = "labelled"
	}
	s := &suite{repos: o.Repos}
	return &taskset.Suite[*task]{Set: taskset.New(listing, tasks), PrepareTask: s.prepare, GradeTask: s.grade}, nil
}

func loadTasks(ctx context.Context, source, gold string) ([]*task, error) {
	read := func(row *records.Record) *task { return readTask(row, gold == "") }
	tasks, err := taskset.Load(ctx, source, records.SWEBench(), "instance_id", read)
	if err == nil && gold != "" {
		tasks, err = withGold(ctx, tasks, gold)
	}
	if err != nil {
		return nil, fmt.Errorf("locbench: %w", err)
	}
	// Ids grow with time, so in this order each commit is near the one before,
	// and most of its files are in the cache.
	slices.SortFunc(tasks, func(a, b *task) int {
		return cmp.Or(strings.Compare(a.Repo, b.Repo), len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
	})
	return tasks, nil
}

// A task's exported fields make the suite's data hash.
type task struct {
	ID, Repo, Commit, Statement string
	// Gold is set if the data names it. Otherwise it is derived from Patch.
	Gold    *ranking
	Patch   string
	derived atomic.Pointer[ranking]
	// Recorded is another system's ranking, if the gold file holds one.
	Recorded *ranking
	// Mined marks a row of package mine. Its patch is a whole commit's, with the
	// changelog and the manual, and only its code is the gold.
	Mined bool `json:",omitempty"`

	created time.Time
	row     *records.Record
}

// Entry implements [taskset.Task].
func (t *task) Entry() bench.Task {
	return bench.Task{ID: t.ID, Group: t.Repo, Created: t.created}
}

// A repository's name becomes a path, and a commit an argument of git.
var (
	repoName = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)?$`)
	commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
)

func readTask(row *records.Record, needsGold bool) *task {
	t := &task{ID: row.ID("instance_id"), Repo: row.String("repo"), Commit: row.String("base_commit"), Statement: row.String("problem_statement")}
	row.Require("repo", "base_commit", "problem_statement")
	t.row, t.created, t.Mined = row, taskset.Created(row), row.Has(mined.VersionField)
	if t.Mined {
		mined.CheckVersion(row)
	}
	if !repoName.MatchString(t.Repo) {
		row.Failf("repo", "must be OWNER/NAME")
	}
	if !commitID.MatchString(t.Commit) {
		row.Failf("base_commit", "must be a commit's hash")
	}
	switch functions := row.Strings("edit_functions"); {
	case !needsGold:
	case len(functions) > 0:
		t.Gold = &ranking{Functions: functions}
		for _, function := range functions {
			file, _, ok := strings.Cut(function, ":")
			t.Gold.Files = append(t.Gold.Files, file)
			if !ok {
				row.Failf("edit_functions", "must hold names as PATH:NAME")
			}
		}
	default:
		row.Require("patch")
		t.Patch = row.String("patch")
	}
	return t
}

const instructions = `Find the code that must change to resolve the issue. Do not repair it. Give final_answer an object such as ` +
	`{"files": ["pkg/mod.py"], "symbols": [{"path": "pkg/mod.py", "name": "Class.method"}]}, with up to 5 files and 10 symbols, the likeliest first.`

// problem is the [bench.Problem.Data] of this suite.
type problem struct {
	index    *locate.Index
	recorded *ranking
}

// prepare indexes the task's base commit. The problem has the index's tools and
// no sandbox.
func (s *suite) prepare(ctx context.Context, t *task, _ bench.Setup) (bench.Problem, error) {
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

// grade scores a ranking. Nothing is run, so it needs no sandbox.
func (s *suite) grade(ctx context.Context, t *task, solution string) (bench.Verdict, error) {
	gold, err := s.gold(ctx, t)
	if err != nil {
		return bench.Verdict{}, err
	}
	return judge(gold, solution), nil
}

// gold remembers what it derives, since the index has often moved on to another
// task by the time that a solution is graded.
func (s *suite) gold(ctx context.Context, t *task) (ranking, error) {
	if gold := cmp.Or(t.Gold, t.derived.Load()); gold != nil {
		return *gold, nil
	}
	index, err := s.indexOf(ctx, t)
	if err != nil {
		return ranking{}, err
	}
	gold, err := goldOf(t.Patch, index.Symbols)
	if t.Mined {
		gold.Files = slices.DeleteFunc(gold.Files, func(file string) bool { return !mined.IsCode(file) })
	}
	if err == nil {
		t.derived.Store(&gold)
	}
	return gold, err
}

// needsCgo matches the name of a file that only tree-sitter parses.
var needsCgo = regexp.MustCompile(`\w\.(py|[cm]?[jt]sx?|rs|java|[ch](pp|xx)?|cc|hh)([\n":]|$)`)

// indexOf returns the index of the task's base commit.
func (s *suite) indexOf(ctx context.Context, t *task) (*locate.Index, error) {
	if !hasCgo && (needsCgo.MatchString(t.Patch) || t.Gold != nil && needsCgo.MatchString(t.Gold.String())) {
		return nil, errors.New("locbench: this program was built without cgo, and so can score functions only in Go")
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
	// The history ends at the base commit, so it holds nothing of the fix.
	history, err := locate.ReadHistory(ctx, dir, t.Commit)
	if err != nil {
		return nil, err
	}
	index, err := locate.Build(ctx, tree, locate.Options{Cache: &s.cache, History: history, NoIgnore: true})
	if err != nil {
		return nil, err
	}
	s.indexed, s.index = t, index
	return index, nil
}
