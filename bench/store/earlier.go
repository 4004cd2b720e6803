package store

import (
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
		form.SuiteVersion = version
		forms = append(forms, form)
		if job.Endpoint != "" || job.TaskHash != "" {
			form.Endpoint, form.TaskHash = "", ""
			forms = append(forms, form)
		}
	}
	return forms[1:] // the first is job itself
}

// findEarlier returns the row and the earlier form under which job is stored, or 0
// if it has a row of its own or none that matches.
func (t *tx) findEarlier(job bench.Job) (id int64, form bench.Job) {
	const query = `SELECT id, status NOT IN ('', 'error') OR LENGTH(COALESCE(solution, '')) > 0 FROM results
		WHERE job = $1 AND NOT EXISTS (SELECT 1 FROM results WHERE job = $2)`
	var solved bool
	for _, form := range earlier(job) {
		if t.row(query, args{form.Key(), job.Key()}, &id, &solved) && (form.Endpoint == job.Endpoint || t.ranAt(job.Endpoint, id, solved)) {
			return id, form
		}
	}
	return 0, job
}

// ranAt reports whether a result that names no endpoint can be taken for one from
// endpoint: no call may have been answered elsewhere, and a solution needs a call
// that was answered there.
func (t *tx) ranAt(endpoint string, result int64, solved bool) bool {
	var data []byte
	here := false
	for range t.rows("SELECT data FROM calls WHERE result = $1", args{result}, &data) {
		var call bench.Call
		t.decode(data, &call, "a call")
		if call.URL != "" && slices.Contains(strings.Split(endpoint, "|"), call.URL) {
			here = true
		} else if call.URL != "" || call.Error == "" {
			return false
		}
	}
	return here || !solved
}

// moveEarlier gives job the row of its earlier form, if it has one.
func (t *tx) moveEarlier(job bench.Job) {
	id, form := t.findEarlier(job)
	if id == 0 {
		return
	}
	t.exec("UPDATE results SET job = $2, run = $3, task_hash = $4, data_hash = $5 WHERE id = $1",
		id, job.Key(), job.RunID(), job.TaskHash, rowHash(job))
	var data []byte
	if form.SuiteVersion != job.SuiteVersion && t.row("SELECT data FROM results WHERE id = $1 AND data IS NOT NULL", args{id}, &data) {
		var r bench.Result
		t.decode(data, &r, "the result of task "+job.TaskID)
		r.Verdict = ungraded(r.Verdict)
		t.exec("UPDATE results SET status = $2, data = $3 WHERE id = $1", id, string(r.Verdict.Status), t.encode(r))
	}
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
