package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestTable(t *testing.T) {
	var rows strings.Builder
	for i := range 10 {
		for scaffold, hits := range map[string]int{"hybrid": 8, "bm25": 2} {
			fmt.Fprintf(&rows, `{"job": {"scaffold": %q, "task_id": "%d"}, "verdict": {"metrics": {"file@1": 0, "file@5": %d}}}`, scaffold, i, max(min(hits-i, 1), 0))
		}
	}
	all, err := read(strings.NewReader(rows.String()))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	comparisons := write(&out, "Go", all)
	out.WriteString(comparisons)
	for _, want := range []string{"| Go, 10 and 0 | `hybrid` | 0.0 (0–28) | - | 80.0 (49–94) |", "wins 6 and loses 0 against bm25, p = 0.031"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
	if _, err := read(strings.NewReader(rows.String() + rows.String())); err == nil {
		t.Error("two runs were mixed")
	}
}
