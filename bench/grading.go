package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/samber/lo"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/stats"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// maxLog bounds a test log.
const maxLog = 256 << 20

// A Grading scores work that was done elsewhere. It calls no model, unless the suite
// grades with [Judge].
type Grading struct {
	Suite Suite
	// Workers defaults to 1.
	Workers int
	// OnVerdict receives each verdict as it is reached, one at a time, with the
	// totals so far.
	OnVerdict func(Graded, Summary)
}

// Graded is the verdict on one prediction or log.
type Graded struct {
	TaskID  string
	Verdict Verdict
}

// A LogGrader is a [Suite] that can judge the log of tests that have run
// already.
type LogGrader interface {
	GradeLog(context.Context, TestLog) (Verdict, error)
}

// A TestLog is the output of one task's tests.
type TestLog struct {
	TaskID string
	Text   string
}

// Predictions grades submissions, and returns their verdicts in order. One for a
// task that the suite lacks is [Skipped]. When ctx ends, those that are left get
// the status [Error].
func (g Grading) Predictions(ctx context.Context, submissions []Submission) ([]Graded, error) {
	return g.run(ctx, submissions, g.Suite.Grade)
}

// Logs grades each dir/<task id>/test_output.txt. The suite must be a
// [LogGrader].
func (g Grading) Logs(ctx context.Context, dir string) ([]Graded, error) {
	grader, ok := g.Suite.(LogGrader)
	if !ok {
		return nil, errors.New("this suite grades predictions, not logs")
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var submissions []Submission
	for _, entry := range entries {
		// The official harness leaves only its own log where a patch failed.
		if id := entry.Name(); hostfs.Exists(dir, id, "test_output.txt") || hostfs.Exists(dir, id, "run_instance.log") {
			submissions = append(submissions, Submission{TaskID: id})
		}
	}
	if len(submissions) == 0 {
		return nil, fmt.Errorf("%s holds no <task id>/test_output.txt", dir)
	}
	return g.run(ctx, submissions, func(ctx context.Context, s Submission) (Verdict, error) {
		f, err := os.Open(filepath.Join(dir, s.TaskID, "test_output.txt"))
		if err != nil {
			return Verdict{}, err
		}
		defer f.Close()
		// Tests print any bytes, so one that is not UTF-8 is replaced and not refused.
		log, err := textfile.ReadText(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), f.Name(), maxLog)
		if err != nil {
			return Verdict{}, err
		}
		return grader.GradeLog(ctx, TestLog{TaskID: s.TaskID, Text: string(log)})
	})
}

// run grades submissions. It first gives each the suite's own id for its task, since
// other harnesses write ids in their own ways; see [taskID].
func (g Grading) run(ctx context.Context, submissions []Submission, grade gradeFunc) ([]Graded, error) {
	list, err := g.Suite.List(ctx, Query{})
	if err != nil {
		return nil, err
	}
	submissions = slices.Clone(submissions)
	pool := &pool{workers: g.Workers, tasks: lo.KeyBy(list.Tasks, Task.id), taskOf: func(i int) string { return submissions[i].TaskID }}
	known := func(s Submission) bool { return lo.HasKey(pool.tasks, s.TaskID) }
	var all []Graded
	for i, s := range submissions {
		id, err := taskID(s.TaskID, list)
		if err != nil && !known(s) {
			return nil, err
		}
		if !known(s) && lo.HasKey(pool.tasks, id) {
			submissions[i].TaskID = id
		}
		all = append(all, Graded{submissions[i].TaskID, Verdict{Status: Error, Reason: "interrupted before it was graded"}})
	}
	if len(submissions) > 0 && !slices.ContainsFunc(submissions, known) {
		return nil, fmt.Errorf("none of the ids, such as %q, is that of a task of this suite", submissions[0].TaskID)
	}
	var mu sync.Mutex
	summary := Summary{Jobs: len(submissions)}
	err = pool.run(ctx, lo.Range(len(submissions)), func(ctx context.Context, i int) error {
		all[i].Verdict = Verdict{Status: Skipped, Reason: "no task has this id"}
		var calls []Call
		if known(submissions[i]) {
			all[i].Verdict, calls, _ = newTrial(g.Suite, Scaffold{}, nil).verdict(ctx, Job{}, grade, submissions[i]) // the error is in the verdict
		}
		mu.Lock()
		defer mu.Unlock()
		summary = summary.with(Result{Verdict: all[i].Verdict, Judging: calls})
		if g.OnVerdict != nil {
			g.OnVerdict(all[i], summary)
		}
		return nil
	})
	return all, errors.Join(pool.unreleased, err)
}

// WriteVerdicts writes a line of JSON for each verdict, with its task_id, status
// and reason, and without the grader's log.
func WriteVerdicts(w io.Writer, all []Graded) error {
	lines := jsonLines(w)
	for _, g := range all {
		g.Verdict.Log = ""
		err := lines.Encode(struct {
			TaskID string `json:"task_id"`
			Verdict
			Reason string `json:"reason"` // present even if empty
		}{g.TaskID, g.Verdict, g.Verdict.Reason})
		if err != nil {
			return err
		}
	}
	return nil
}

// PassAtK estimates, without bias, the share of tasks of which at least one of k
// solutions is resolved, given several verdicts for each. Errors and skips are no
// attempts. It also returns the number of tasks that the estimate rests on, which
// is 0 if any of them has fewer than k attempts.
func PassAtK(verdicts []Graded, k int) (share float64, tasks int) {
	byTask := map[string]stats.Score{}
	for _, g := range verdicts {
		if status := g.Verdict.Status; status == Resolved || status == Failed {
			byTask[g.TaskID] = byTask[g.TaskID].Add(status == Resolved)
		}
	}
	scores := slices.Collect(maps.Values(byTask))
	if k < 1 || len(scores) == 0 || slices.ContainsFunc(scores, func(s stats.Score) bool { return s.Tried < k }) {
		return 0, 0
	}
	return stats.PassAt(k, scores), len(scores)
}
