package bench

import (
	"cmp"

	"github.com/agentsmith/agentsmith/provider"
)

// A Summary totals the results of some jobs.
type Summary struct {
	// Jobs counts all jobs, Done those with a result, and Reused those of them
	// that the store held finished at the start.
	Jobs, Done, Reused                int
	Resolved, Failed, Errors, Skipped int
	// Claimed counts the answers that agents gave, right or wrong.
	Claimed int
	// Flagged counts those of Resolved whose verdict has flags.
	Flagged int
	// Calls counts the model calls, and Usage and Requests sum them. They include
	// discarded attempts, and those from before the experiment was resumed.
	Calls    int
	Usage    provider.Usage
	Requests int
	// Origin is set if any result is not a live model's.
	Origin provider.Origin
}

// Summary returns the summary of r's job alone.
func (r Result) Summary() Summary {
	s := Summary{Jobs: 1, Calls: len(r.Calls), Usage: r.Usage, Requests: r.Requests}
	switch r.Verdict.Status {
	case "":
		return s
	case Resolved:
		s.Resolved = 1
		s.Flagged = min(len(r.Verdict.Flags), 1)
	case Failed:
		s.Failed = 1
	case Skipped:
		s.Skipped = 1
	default:
		s.Errors = 1
	}
	if r.Claimed {
		s.Claimed = 1
	}
	s.Done = 1
	s.Origin = r.Origin
	return s
}

// Add returns the total of s and others.
func (s Summary) Add(others ...Summary) Summary {
	for _, o := range others {
		s.Jobs += o.Jobs
		s.Done += o.Done
		s.Reused += o.Reused
		s.Resolved += o.Resolved
		s.Failed += o.Failed
		s.Errors += o.Errors
		s.Skipped += o.Skipped
		s.Claimed += o.Claimed
		s.Flagged += o.Flagged
		s.Calls += o.Calls
		s.Usage = s.Usage.Add(o.Usage)
		s.Requests += o.Requests
		s.Origin = cmp.Or(o.Origin, s.Origin)
	}
	return s
}

// with returns s with the result of a job that it counts already.
func (s Summary) with(r Result) Summary { return s.Add(r.Summary(), Summary{Jobs: -1}) }

// Unfinished counts the jobs that running the experiment again would do: those
// without a result, and those that ended in an error.
func (s Summary) Unfinished() int { return s.Jobs - s.Done + s.Errors }
