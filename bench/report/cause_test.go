package report

import (
	"strings"
	"testing"
)

func TestCause(t *testing.T) {
	// The messages of one list have one cause, and no two lists have the same.
	causes := [][]string{
		{"dial tcp 127.0.0.1:40021: connection refused", "dial tcp [::1]:9: connection refused"},
		{"read tcp 10.0.0.1:5->10.0.0.2:443: connection reset by peer"},
		{"upstream failed (HTTP 502)", "upstream failed (HTTP 502) (retry in 1m3s)"},
		{"upstream failed (HTTP 503)"},
		{`{"error":{"code":429,"request_id":"abcxyz"}}`, `{"error":{"code":429,"request_id":"7f3k"}}`},
		{`{"error":{"code":500,"request_id":"abcxyz"}}`},
		{"overloaded req_qwertyuiop", "overloaded req_01Hx", "overloaded 550e8400-e29b-41d4-a716-446655440000", "overloaded deadbeef", "overloaded kQzRtWpLmXa"},
		{"down since Mon, 02 Jan 2026 15:04:05 GMT", "down since Tue, 03 Feb 2026 01:00:00 GMT"},
		{"limit 6000, used 5810; try again in 1 second", "limit 6000, used 403; try again in 2 minutes", "limit 6000, used 12; try again in 340ms"},
		{"mkdir /tmp/tmpqwerty/x: no space left", "mkdir /tmp/tmpzxcvbn/x: no space left"},
		{"the sandbox ended: exit status 137"}, {"the sandbox ended: exit status 1"},
		{"ModuleNotFoundError: No module named 'h5py'"}, {"ModuleNotFoundError: No module named 'urllib3'"},
		{"error: 37 tokens too many", "error: 120 tokens too many"},
		{"KeyError: x"}, {"ValueError: x"},
		{strings.Repeat("a long page ", 30) + "en…", strings.Repeat("a long page ", 29) + "…"},
	}
	seen := map[string]int{}
	for i, messages := range causes {
		first := cause(messages[0], "11", "lab:m")
		if j, ok := seen[first]; ok {
			t.Errorf("%q and %q have one cause", causes[j][0], messages[0])
		}
		seen[first] = i
		for _, message := range messages {
			if got := cause(message, "calendar", "lab:m"); got != first {
				t.Errorf("%q has the cause %q, want %q", message, got, first)
			}
		}
	}
}

func TestCauseLeavesOutTheTaskAndTheModel(t *testing.T) {
	a := cause("no image for todo-cli with lab:big", "todo-cli", "lab:big")
	if b := cause("no image for images/calendar:latest with small", "calendar", "lab:small"); a != b {
		t.Errorf("%q and %q", a, b)
	}
}

func TestRareCausesShareARow(t *testing.T) {
	rs := outcomes("m", "s", strings.Repeat("e", mostFindings+3))
	for i := range rs {
		rs[i].Verdict.Reason = "broken " + strings.Repeat("z", i+1)
	}
	rows := rs.board(t).errors().Rows
	if last := rows[len(rows)-1]; len(rows) != mostFindings+1 || last[0].String() != "(3 other causes)" || last[3].Text != "3" {
		t.Errorf("%d rows, the last %v", len(rows), last)
	}
}
