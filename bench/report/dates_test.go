package report

import (
	"strconv"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/bench"
)

func TestScoresByDate(t *testing.T) {
	day := func(year int, month time.Month) time.Time { return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC) }
	created := []time.Time{day(2025, 3), day(2024, 5), day(2025, 6), day(2025, 9), {}}
	// The second run was stored without dates.
	rs := append(outcomes("a", "s", "rrffr").with(func(r *bench.Result) {
		n, _ := strconv.Atoi(r.Job.TaskID)
		r.Created = created[n-1]
	}), outcomes("b", "s", "ffrff")...)
	b := rs.board(t)
	wantTable(t, b.byDate(), "Run|2024|2025|undated",
		"#1 a / s|100.0% (1/1, 20.7–100.0)|33.3% (1/3, 6.1–79.2)|100.0% (1/1, 20.7–100.0)",
		"#2 b / s|0.0% (0/1, 0.0–79.3)|33.3% (1/3, 6.1–79.2)|0.0% (0/1, 0.0–79.3)")
	b.cutoffs = []time.Time{day(2025, 6)}
	wantTable(t, b.byDate(), "Run|before 2025-06-01|from 2025-06-01|undated",
		"#1 a / s|100.0% (2/2, 34.2–100.0)|0.0% (0/2, 0.0–65.8)|100.0% (1/1, 20.7–100.0)",
		"#2 b / s|0.0% (0/2, 0.0–65.8)|50.0% (1/2, 9.5–90.5)|0.0% (0/1, 0.0–79.3)")
	if table := outcomes("b", "s", "fr").board(t).byDate(); table != nil {
		t.Errorf("tasks without dates have a table: %v", table)
	}
}
