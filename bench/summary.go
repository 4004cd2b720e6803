package bench

import "github.com/agentsmith/agentsmith/provider"

// A Summary totals an experiment's results.
type Summary struct {
	// Jobs counts all jobs, Done those with a result, and Reused those of them
	// that the store held finished at the start.
	Jobs, Done, Reused                int
	Resolved, Failed, Errors, Skipped int
	// Claimed counts the answers that agents gave, right or wrong.
	Claimed int
	// Doubted counts those of Resolved whose verdict has flags.
	Doubted int
	// Usage and Requests are the whole bill: earlier sittings and discarded
	// attempts included.
	Usage    provider.Usage
	Requests int
	// Origin is set if any result is not a live model's.
	Origin provider.Origin
}

// Summary totals the progress, with errors counted as results.
func (p Progress) Summary() Summary {
	s := Summary{Jobs: len(p.Jobs)}
	for _, job := range p.Jobs {
		s.add(job)
	}
	return s
}

// resumed totals the progress of an experiment that is about to rerun its
// errors.
func (p Progress) resumed() Summary {
	s := Summary{Jobs: len(p.Jobs)}
	for _, job := range p.Jobs {
		if !job.Status.Finished() {
			job.Status = ""
		}
		s.add(job)
	}
	s.Reused = s.Done
	return s
}

func (s *Summary) add(job Standing) {
	s.Usage, s.Requests = s.Usage.Add(job.Usage), s.Requests+job.Requests
	switch job.Status {
	case "":
		return
	case Resolved:
		if s.Resolved++; job.Doubted {
			s.Doubted++
		}
	case Failed:
		s.Failed++
	case Skipped:
		s.Skipped++
	default:
		s.Errors++
	}
	s.Done++
	if job.Claimed {
		s.Claimed++
	}
	if job.Origin != "" {
		s.Origin = job.Origin
	}
}

// since returns the standing of r without the calls that before has counted.
func (r Result) since(before Standing) Standing {
	r.SetCalls(r.Calls[min(before.Calls, len(r.Calls)):])
	return Standing{
		Status: r.Verdict.Status, Claimed: r.Claimed, Origin: r.Origin, Doubted: len(r.Verdict.Flags) > 0,
		Calls: len(r.Calls), Usage: r.Usage, Requests: r.Requests,
	}
}
