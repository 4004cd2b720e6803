package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
)

// batch is the number of rows that one statement handles.
const batch = 50

// Begin records the jobs of a plan, and returns its [DB.Progress].
func (db *DB) Begin(ctx context.Context, plan bench.Plan) ([]bench.Summary, error) {
	err := db.write(ctx, func(t *tx) {
		var known int
		t.row("SELECT COUNT(*) FROM plans WHERE plan = $1", args{plan.ID}, &known)
		for at := 0; known < len(plan.Jobs) && at < len(plan.Jobs); at += batch {
			t.addToPlan(plan.ID, at, plan.Jobs[at:min(at+batch, len(plan.Jobs))])
		}
		t.markOutdated(plan.ID)
		if db.postgres { // no charge may fall between the sum and its writing
			t.exec("LOCK TABLE bills IN EXCLUSIVE MODE")
		}
		t.resetCost(plan.ID)
	})
	if err != nil {
		return nil, err
	}
	progress, err := db.Progress(ctx, plan.ID)
	if err == nil && len(progress) != len(plan.Jobs) {
		err = db.wrap(errors.New("another plan has the same ID"))
	}
	return progress, err
}

// markOutdated makes the plan's version of each task the current one in its runs. It
// sorts the rows of those runs, since no index leads from a task to its rows and a join
// would read a whole run for each task.
func (t *tx) markOutdated(plan string) {
	t.exec(`UPDATE results SET outdated = NOT outdated
		FROM (SELECT r.id, MAX(CASE WHEN p.plan = $1 THEN r.task_hash END) OVER (PARTITION BY r.run, r.task_id) AS task_hash
			FROM results r LEFT JOIN plans p ON p.result = r.id AND p.plan = $1
			WHERE r.run IN (SELECT run FROM plans JOIN results ON id = result WHERE plan = $1)) planned
		WHERE results.id = planned.id AND results.outdated = (results.task_hash = planned.task_hash)`, plan)
}

// addToPlan gives jobs the positions from first on.
func (t *tx) addToPlan(plan string, first int, jobs []bench.Job) {
	a := args{plan}
	var rows []string
	for i, key := range t.addJobs(jobs...) {
		rows = append(rows, fmt.Sprintf("($1, %d, (SELECT id FROM results WHERE job = %s))", first+i, bind(&a, key)))
	}
	t.exec("INSERT INTO plans (plan, position, result) VALUES "+strings.Join(rows, ", ")+" ON CONFLICT DO NOTHING", a...)
}

// addJobs makes the rows that jobs lack, and returns their keys.
func (t *tx) addJobs(jobs ...bench.Job) (keys []string) {
	var a args
	var runs, rows []string
	for _, job := range jobs {
		key, run := job.Key(), job.RunID()
		if !slices.Contains(runs, run) {
			runs = append(runs, run)
			t.exec("INSERT INTO runs (id, suite, variant, model, scaffold, data) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
				run, job.Suite, job.Variant, job.Model, job.Scaffold, t.encode(job.Run()))
		}
		t.moveEarlier(job)
		keys = append(keys, key)
		rows = append(rows, "("+bind[any](&a, key, run, job.TaskID, job.Group, job.Repeat, job.TaskHash, rowHash(job))+")")
	}
	t.exec("INSERT INTO results (job, run, task_id, task_group, repeat, task_hash, data_hash) VALUES "+
		strings.Join(rows, ", ")+" ON CONFLICT DO NOTHING", a...)
	return keys
}

// Progress returns the summary of each job of the plan of that ID, in order. There
// are none if the plan has not begun.
func (db *DB) Progress(ctx context.Context, plan string) (progress []bench.Summary, err error) {
	// A cluster polls this, so it decodes no result but those that may have flags or a judge.
	const query = `SELECT p.position, u.model, r.status, r.claimed, r.origin,
			CASE WHEN r.data LIKE '%"flags":%' OR r.data LIKE '%"judge":%' THEN r.data END, COALESCE(c.attempt <> r.attempt, FALSE), c.data
		FROM plans p JOIN results r ON r.id = p.result JOIN runs u ON u.id = r.run LEFT JOIN calls c ON c.result = r.id
		WHERE p.plan = $1 ORDER BY p.position`
	err = db.read(ctx, func(t *tx) {
		progress = nil
		var position int
		var flagged, data []byte
		var discarded bool
		var row, job bench.Result
		sum := func() {
			job.SetCalls(job.Calls)
			progress = append(progress, job.Summary())
		}
		last := -1 // a job has a row for each of its calls
		for range t.rows(query, args{plan}, &position, &row.Job.Model, &row.Verdict.Status, &row.Claimed, &row.Origin, &flagged, &discarded, &data) {
			if position != last {
				if last >= 0 {
					sum()
				}
				var whole bench.Result
				_ = json.Unmarshal(flagged, &whole) // NULL leaves it without flags
				last, job = position, row
				job.Verdict.Flags, job.Verdict.Judge = whole.Verdict.Flags, whole.Verdict.Judge
			}
			if len(data) > 0 {
				t.appendCall(&job, data, discarded)
			}
		}
		if last >= 0 {
			sum()
		}
	})
	return progress, err
}
