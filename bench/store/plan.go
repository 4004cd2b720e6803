package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// batch is the number of rows that one statement handles.
const batch = 50

// Begin records the jobs of a plan and tells how far each has come.
func (db *DB) Begin(ctx context.Context, plan bench.Plan) (bench.Progress, error) {
	err := db.write(ctx, func(t tx) error {
		var known int
		err := t.sql.QueryRowContext(ctx, "SELECT COUNT(*) FROM plans WHERE plan = $1", plan.ID).Scan(&known)
		for at := 0; err == nil && known < len(plan.Jobs) && at < len(plan.Jobs); at += batch {
			err = t.addToPlan(plan.ID, at, plan.Jobs[at:min(at+batch, len(plan.Jobs))])
		}
		if err != nil {
			return err
		}
		if err := t.markOutdated(plan.ID); err != nil {
			return err
		}
		if db.postgres { // no charge may fall between the sum and its writing
			if _, err := t.exec("LOCK TABLE bills IN EXCLUSIVE MODE"); err != nil {
				return err
			}
		}
		return t.openBill(plan.ID)
	})
	if err != nil {
		return bench.Progress{}, err
	}
	progress, err := db.Progress(ctx, plan.ID)
	if err == nil && len(progress.Jobs) != len(plan.Jobs) {
		err = db.wrap(errors.New("another plan has the same ID"))
	}
	return progress, err
}

// markOutdated makes the plan's version of each task the current one in its runs.
func (t tx) markOutdated(plan string) error {
	_, err := t.exec(`UPDATE results SET outdated = NOT outdated
		FROM (SELECT DISTINCT r.run, r.task_id, r.task_hash FROM plans p JOIN results r ON r.id = p.result WHERE p.plan = $1) planned
		WHERE results.run = planned.run AND results.task_id = planned.task_id
			AND results.outdated = (results.task_hash = planned.task_hash)`, plan)
	return err
}

// addToPlan gives jobs the positions from first on.
func (t tx) addToPlan(plan string, first int, jobs []bench.Job) error {
	keys, err := t.addJobs(jobs...)
	if err != nil {
		return err
	}
	a, rows := args{plan}, make([]string, len(jobs))
	for i, key := range keys {
		rows[i] = fmt.Sprintf("($1, %d, (SELECT id FROM results WHERE job = %s))", first+i, a.add(key))
	}
	_, err = t.exec("INSERT INTO plans (plan, position, result) VALUES "+strings.Join(rows, ", ")+" ON CONFLICT DO NOTHING", a...)
	return err
}

// addJobs makes the rows that jobs lack, and returns their keys.
func (t tx) addJobs(jobs ...bench.Job) (keys []string, err error) {
	var a args
	var runs, rows []string
	for _, job := range jobs {
		key, run := job.Key(), job.RunID()
		if !slices.Contains(runs, run) {
			if err := t.addRun(run, job); err != nil {
				return nil, err
			}
			runs = append(runs, run)
		}
		if err := t.adopt(job); err != nil {
			return nil, err
		}
		keys, rows = append(keys, key), append(rows, "("+a.add(key, run, job.TaskID, job.Group, job.Repeat, job.TaskHash, rowHash(job))+")")
	}
	_, err = t.exec("INSERT INTO results (job, run, task_id, task_group, repeat, task_hash, data_hash) VALUES "+
		strings.Join(rows, ", ")+" ON CONFLICT DO NOTHING", a...)
	return keys, err
}

func (t tx) addRun(id string, job bench.Job) error {
	if job.TaskHash != "" {
		job.DataHash = ""
	}
	job.TaskID, job.TaskHash, job.Group, job.Repeat = "", "", "", 0
	data, err := json.Marshal(job)
	if err != nil {
		return err
	}
	_, err = t.exec("INSERT INTO runs (id, suite, variant, model, scaffold, data) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
		id, job.Suite, job.Variant, job.Model, job.Scaffold, string(data))
	return err
}

// Progress tells how far each job of the plan of that ID has come. It has no
// jobs if the plan has not begun.
func (db *DB) Progress(ctx context.Context, plan string) (progress bench.Progress, err error) {
	const query = `SELECT p.position, r.status, r.claimed, r.origin, c.number IS NOT NULL,
			CASE WHEN r.data LIKE '%"flags":%' THEN r.data END,
			COALESCE(c.requests, 0), COALESCE(c.input_tokens, 0), COALESCE(c.output_tokens, 0),
			COALESCE(c.cached_tokens, 0), COALESCE(c.reasoning_tokens, 0), COALESCE(c.estimated, FALSE), c.dollars
		FROM plans p JOIN results r ON r.id = p.result LEFT JOIN calls c ON c.result = r.id
		WHERE p.plan = $1 ORDER BY p.position`
	var (
		position, requests int
		called             bool
		flagged            []byte
		row                bench.Standing
		u                  provider.Usage
	)
	dest := []any{&position, &row.Status, &row.Claimed, &row.Origin, &called, &flagged,
		&requests, &u.Input, &u.Output, &u.Cached, &u.Reasoning, &u.Estimated, &u.Dollars}
	err = db.read(ctx, func(t tx) error {
		progress.Jobs = nil
		last := -1
		return t.each(query, args{plan}, dest, func() error {
			if position != last {
				var r bench.Result
				row.Doubted = json.Unmarshal(flagged, &r) == nil && len(r.Verdict.Flags) > 0
				progress.Jobs, last = append(progress.Jobs, row), position
			}
			if job := &progress.Jobs[len(progress.Jobs)-1]; called {
				job.Calls, job.Usage, job.Requests = job.Calls+1, job.Usage.Add(u), job.Requests+requests
			}
			return nil
		})
	})
	return progress, err
}
