package progress

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
)

func TestTheBarShowsTheLatestTotals(t *testing.T) {
	var screen strings.Builder
	d := Display{Out: &screen, bar: newBar(&screen, 3)}
	d.Totals(bench.Summary{Jobs: 3, Done: 2, Resolved: 2})
	last := screen.String()[strings.LastIndex(screen.String(), "\r"):]
	if !strings.Contains(last, "2 resolved") || !strings.Contains(last, "(2/3)") {
		t.Errorf("the bar is %q", last)
	}
}
