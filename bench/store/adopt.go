package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
)

// A result that has been paid for may be stored under an earlier form of its job:
// one with an earlier grader, or one from before schema 3, when a job named no
// endpoint and hashed all its suite's tasks together. No script can migrate those
// rows, since the tasks are not in the database. So each is moved when a job turns
// up that it is known to match.

// earlier returns the earlier forms of job, the latest first.
func earlier(job bench.Job) (forms []bench.Job) {
	base, revision, _ := strings.Cut(job.SuiteVersion, "+")
	versions := []string{job.SuiteVersion}
	if n, err := strconv.Atoi(revision); err == nil && n < 100 {
		for n--; n > 0; n-- {
			versions = append(versions, fmt.Sprintf("%s+%d", base, n))
		}
		versions = append(versions, base)
	}
	for _, version := range versions {
		form := job
		if form.SuiteVersion = version; version != job.SuiteVersion {
			forms = append(forms, form)
		}
		if form.Endpoint, form.TaskHash = "", ""; job.Endpoint != "" || job.TaskHash != "" {
			forms = append(forms, form)
		}
	}
	return forms
}

// forerunner returns the row and the form under which job is stored, or 0 if it
// has a row of its own or none that matches.
func (t tx) forerunner(job bench.Job) (id int64, form bench.Job, err error) {
	for _, form := range earlier(job) {
		var solved bool
		err := t.sql.QueryRowContext(t.ctx, `SELECT id, status NOT IN ('', 'error') OR LENGTH(COALESCE(solution, '')) > 0 FROM results
			WHERE job = $1 AND NOT EXISTS (SELECT 1 FROM results WHERE job = $2)`, form.Key(), job.Key()).Scan(&id, &solved)
		if errors.Is(err, sql.ErrNoRows) {
			continue
		} else if err != nil || form.Endpoint == job.Endpoint {
			return id, form, err
		}
		if here, elsewhere, err := t.callsWent(id, job.Endpoint); err != nil || !elsewhere && (here || !solved) {
			return id, form, err
		}
	}
	return 0, job, nil
}

// callsWent reports whether any of a result's calls was answered at endpoint, and
// whether any may have been answered elsewhere.
func (t tx) callsWent(result int64, endpoint string) (here, elsewhere bool, err error) {
	var data []byte
	err = t.each("SELECT data FROM calls WHERE result = $1", args{result}, []any{&data}, func() error {
		var call bench.Call
		err := json.Unmarshal(data, &call)
		if call.URL != "" && slices.Contains(strings.Split(endpoint, "|"), call.URL) {
			here = true
		} else if call.URL != "" || call.Error == "" {
			elsewhere = true
		}
		return err
	})
	return here, elsewhere, err
}

// adopt gives job the row of its forerunner, if it has one.
func (t tx) adopt(job bench.Job) error {
	id, form, err := t.forerunner(job)
	if id == 0 || err != nil {
		return err
	}
	_, err = t.exec("UPDATE results SET job = $2, run = $3, task_hash = $4, data_hash = $5 WHERE id = $1",
		id, job.Key(), job.RunID(), job.TaskHash, rowHash(job))
	if err != nil || form.SuiteVersion == job.SuiteVersion {
		return err
	}
	var r bench.Result
	var data []byte
	if err := t.sql.QueryRowContext(t.ctx, "SELECT data FROM results WHERE id = $1", id).Scan(&data); err != nil || data == nil {
		return err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return err
	}
	r.Verdict = ungraded(r.Verdict)
	if data, err = json.Marshal(r); err == nil {
		_, err = t.exec("UPDATE results SET status = $2, data = $3 WHERE id = $1", id, string(r.Verdict.Status), string(data))
	}
	return err
}

// ungraded returns what an earlier grader's verdict is worth: its solution is to be
// graded again, with no model.
func ungraded(v bench.Verdict) bench.Verdict {
	if !v.Status.Finished() {
		return v
	}
	return bench.Verdict{Status: bench.Error, Kind: bench.KindUngraded, Metrics: v.Metrics,
		Reason: fmt.Sprintf("an earlier grader found it %s, and it is not graded again yet", v.Status)}
}

// rowHash returns job's data hash, unless that is its run's.
func rowHash(job bench.Job) string {
	if job.TaskHash == "" {
		return ""
	}
	return job.DataHash
}
