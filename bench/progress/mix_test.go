package progress

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/describe"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// Two models that are compared are no mix, and an error is no part of a score.
func TestOnlyOneModelsCallsMakeAMix(t *testing.T) {
	var plan bench.Plan
	var jobs []bench.Summary
	add := func(model, answeredBy string, status bench.Status) {
		r := bench.Result{Job: bench.Job{Model: model}, Verdict: bench.Verdict{Status: status}, Calls: []bench.Call{{Model: model, AnsweredBy: answeredBy}}}
		plan.Jobs, jobs = append(plan.Jobs, r.Job), append(jobs, r.Summary())
	}
	add("router", "big", bench.Resolved)
	add("router", "small\x1b[2J", bench.Failed)
	add("plain", "", bench.Resolved)
	add("plain", "other", bench.Error)

	var out strings.Builder
	testenv.Check(t, describe.Runs(&out, plan, jobs))
	new(Display).Summary(&out, bench.Summary{}.Add(jobs...), 0)
	testrepo.Contains(t, out.String(), "router (mix of 2 models)", "router is a mix of models: its calls were answered by big 50%, small",
		"!plain (", "!plain is", "!\x1b")
}
