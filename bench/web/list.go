package web

// This file lists what has been done: jobs, and experiments.

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"math"
	"net/http"
	"slices"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/report"
	"github.com/agentsmith/agentsmith/bench/web/internal/state"
)

const pageSize = 50

// A jobTable is some jobs, the newest first.
type jobTable struct {
	Jobs []state.Job
	// Older is the address of those that follow, if any do.
	Older string
}

// Active reports whether the table is about to change.
func (t jobTable) Active() bool {
	return slices.ContainsFunc(t.Jobs, func(j state.Job) bool { return j.Status.Active() })
}

func (h *Handler) jobTable(repo, before int64, size int) (t jobTable, err error) {
	t.Jobs, err = h.jobs.DB.Jobs(repo, before, size+1)
	if len(t.Jobs) > size {
		t.Jobs = t.Jobs[:size]
		t.Older = fmt.Sprint("/jobs?before=", t.Jobs[size-1].ID)
		if repo != 0 {
			t.Older += fmt.Sprint("&repo=", repo)
		}
	}
	return t, err
}

type jobsPage struct {
	frame
	Jobs jobTable
}

func (h *Handler) jobList(w http.ResponseWriter, r *http.Request) error {
	before := cmp.Or(int64(number(r.FormValue("before"))), math.MaxInt64)
	table, err := h.jobTable(int64(number(r.FormValue("repo"))), before, pageSize)
	if err != nil {
		return err
	}
	return h.pages.show(w, "jobs", jobsPage{h.frame("Jobs", "jobs"), table})
}

type experimentsPage struct {
	frame
	HasDB bool
}

func (h *Handler) experiments(w http.ResponseWriter, _ *http.Request) error {
	results := h.options.Results
	if results == nil || isEmpty(results) {
		return h.pages.show(w, "experiments", experimentsPage{h.frame("Experiments", "experiments"), results != nil})
	}
	var page bytes.Buffer
	if err := report.HTML(&page, results, report.Options{Title: "Experiments", Home: "/"}); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	// The report states the rest of its policy itself. Only a header can forbid frames.
	w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
	_, _ = page.WriteTo(w) // the browser may have left
	return nil
}

func isEmpty(results iter.Seq2[bench.Result, error]) bool {
	for range results {
		return false
	}
	return true
}
