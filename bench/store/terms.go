package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/bench"
)

// SetTerms keeps terms, as JSON, with the plan of that ID. They are whatever
// those who work on the plan elsewhere need to know besides its jobs.
func (db *DB) SetTerms(ctx context.Context, plan string, terms any) error {
	data, err := json.Marshal(terms)
	if err != nil {
		return db.wrap(err)
	}
	return db.write(ctx, func(t tx) error {
		_, err := t.exec("INSERT INTO terms (plan, data) VALUES ($1, $2) ON CONFLICT (plan) DO UPDATE SET data = excluded.data", plan, string(data))
		return err
	})
}

// ErrNoPlan matches the error of [DB.Terms] for a plan that has none.
var ErrNoPlan = errors.New("no such experiment")

// Terms decodes what [DB.SetTerms] has kept into the variable at terms.
func (db *DB) Terms(ctx context.Context, plan string, terms any) error {
	return db.read(ctx, func(t tx) error {
		var data []byte
		err := t.sql.QueryRowContext(ctx, "SELECT data FROM terms WHERE plan = $1", plan).Scan(&data)
		if errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("%w: %s", ErrNoPlan, plan)
		} else if err != nil {
			return err
		}
		return json.Unmarshal(data, terms)
	})
}

// Jobs returns the jobs [from:to] of the plan of that ID.
func (db *DB) Jobs(ctx context.Context, plan string, from, to int) (jobs []bench.Job, err error) {
	const query = `SELECT r.task_id, r.task_group, r.repeat, r.task_hash, r.data_hash, u.data
		FROM plans p JOIN results r ON r.id = p.result JOIN runs u ON u.id = r.run
		WHERE p.plan = $1 AND p.position >= $2 AND p.position < $3 ORDER BY p.position`
	var task bench.Job
	var run []byte
	err = db.read(ctx, func(t tx) error {
		jobs = nil
		return t.each(query, args{plan, from, to}, []any{&task.TaskID, &task.Group, &task.Repeat, &task.TaskHash, &task.DataHash, &run}, func() error {
			job, err := inRun(task, run)
			jobs = append(jobs, job)
			return err
		})
	})
	return jobs, err
}

// inRun returns the job that has the task and the repeat of task, and the rest
// of a stored run.
func inRun(task bench.Job, run []byte) (job bench.Job, err error) {
	if err := json.Unmarshal(run, &job); err != nil {
		return job, fmt.Errorf("the run of task %s: %w", task.TaskID, err)
	}
	job.TaskID, job.Group, job.Repeat = task.TaskID, task.Group, task.Repeat
	job.TaskHash, job.DataHash = task.TaskHash, cmp.Or(task.DataHash, job.DataHash)
	return job, nil
}
