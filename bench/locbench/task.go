package locbench

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/internal/records"
)

// A task's exported fields make the suite's data hash.
type task struct {
	ID, Repo, Commit, Statement string
	// Gold is set if the data names it. Otherwise it is derived from Patch.
	Gold    *ranking
	Patch   string
	derived atomic.Pointer[ranking]
	// Recorded is another system's ranking, if the gold file holds one.
	Recorded *ranking
}

var (
	repoName = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)?$`)
	commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
)

func loadTasks(ctx context.Context, source, gold string) ([]*task, error) {
	rows, err := records.Load(ctx, source, records.SWEBench())
	if err != nil {
		return nil, err
	}
	var tasks []*task
	seen := map[string]bool{}
	for _, row := range rows {
		t := readTask(row, gold == "")
		if seen[t.ID] {
			row.Failf("instance_id", "repeats %q", t.ID)
		}
		if err := row.Err(); err != nil {
			return nil, err
		}
		tasks, seen[t.ID] = append(tasks, t), true
	}
	// Ids grow with time, so in this order each commit is near the one before,
	// and most of its files are in the cache.
	slices.SortFunc(tasks, func(a, b *task) int {
		return cmp.Or(strings.Compare(a.Repo, b.Repo), len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
	})
	if gold == "" {
		return tasks, nil
	}
	return withGold(ctx, tasks, gold)
}

func readTask(row *records.Record, needsGold bool) *task {
	t := &task{ID: row.ID("instance_id"), Repo: row.String("repo"), Commit: row.String("base_commit"), Statement: row.String("problem_statement")}
	row.Require("repo", "base_commit", "problem_statement")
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
			if t.Gold.Files = append(t.Gold.Files, file); !ok {
				row.Failf("edit_functions", "must hold names as PATH:NAME")
			}
		}
	default:
		row.Require("patch")
		t.Patch = row.String("patch")
	}
	return t
}

// withGold gives tasks the gold of a file, and drops those that get none.
func withGold(ctx context.Context, tasks []*task, source string) ([]*task, error) {
	rows, err := records.Load(ctx, source, nil)
	if err != nil {
		return nil, err
	}
	gold, recorded := map[string]*ranking{}, map[string]*ranking{}
	for _, row := range rows {
		id, scored := row.ID("instance_id"), true
		row.Require("gold_files")
		if row.Decode("scored", &scored, "true or false"); scored {
			gold[id] = &ranking{Files: row.Strings("gold_files"), Functions: row.Strings("gold_entities")}
		}
		if row.Has("found_files") {
			recorded[id] = &ranking{Files: row.Strings("found_files"), Functions: row.Strings("found_entities")}
		}
		if err := row.Err(); err != nil {
			return nil, err
		}
	}
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return gold[t.ID] == nil })
	for _, t := range tasks {
		t.Gold, t.Recorded = gold[t.ID], recorded[t.ID]
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s scores none of the tasks", source)
	}
	return tasks, nil
}
