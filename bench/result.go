package bench

import (
	"cmp"
	"maps"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/mix"
	"github.com/agentsmith/agentsmith/provider"
)

// A Result is everything that is known about one job.
type Result struct {
	Job     Job     `json:"job"`
	Verdict Verdict `json:"verdict"`
	// Claimed reports that the agent gave an answer. It is not the score.
	Claimed  bool   `json:"claimed"`
	Solution string `json:"solution"`
	// Error says why the attempt ended without an answer.
	Error string `json:"error,omitempty"`
	// Origin is empty unless something other than a live model wrote the
	// solution: a script, a replay or [OriginControl].
	Origin     provider.Origin `json:"origin,omitempty"`
	Trajectory agent.Result    `json:"trajectory"`
	// Calls lists every call of the job's model, and Usage, Requests and Waited sum them.
	// They are all that solving has cost, discarded attempts included, while the
	// trajectory is the last attempt's alone.
	Calls    []Call         `json:"calls,omitempty"`
	Usage    provider.Usage `json:"usage"`
	Requests int            `json:"requests"`
	Waited   time.Duration  `json:"waited_ns,omitempty"`
	Started  time.Time      `json:"started"`
	// Judging lists the calls that grading made; see [Judge]. No other field counts them.
	Judging []Call `json:"judging,omitempty"`
	// Created is [Task.Created].
	Created time.Time `json:"created,omitzero"`
	// Duration is the scaffold's time, without preparing, grading and storing,
	// and without Waited unless the settings count waits.
	Duration time.Duration `json:"duration_ns"`
	// Executor names the executor of the problem's sandbox, if it had one.
	Executor string `json:"executor,omitempty"`
	// Commit is the revision of the program that ran the job, if it is known.
	Commit string `json:"commit,omitempty"`
	// Outdated reports that the task has changed since this result, and that the run has
	// been planned again with the new version. A store sets it.
	Outdated bool `json:"outdated,omitempty"`
}

// OriginControl labels the result of a scaffold that hands in a prepared
// solution.
const OriginControl provider.Origin = "control"

// A Call is the account of one model call.
type Call struct {
	Started    time.Time      `json:"started"`
	Model      string         `json:"model,omitempty"`
	URL        string         `json:"url,omitempty"`
	Usage      provider.Usage `json:"usage"`
	Attempts   int            `json:"attempts"`
	Latency    time.Duration  `json:"latency_ns"`
	FirstToken time.Duration  `json:"first_token_ns,omitempty"`
	Waited     time.Duration  `json:"waited_ns,omitempty"`
	Error      string         `json:"error,omitempty"`
	// AnsweredBy and AttemptInput are those of [provider.Reply].
	AnsweredBy   string `json:"answered_by,omitempty"`
	AttemptInput int    `json:"attempt_input,omitempty"`
	// Judge reports a call of [Result.Judging].
	Judge bool `json:"judge,omitempty"`
	// Discarded reports that the call's attempt broke or was killed, and is not
	// the one that the result tells of.
	Discarded bool `json:"discarded,omitempty"`
}

// SetCalls sets r.Calls and the fields that sum them.
func (r *Result) SetCalls(calls []Call) {
	r.Calls, r.Usage, r.Requests, r.Waited = calls, provider.Usage{}, 0, 0
	for _, call := range calls {
		r.Usage, r.Requests, r.Waited = r.Usage.Add(call.Usage), r.Requests+call.Attempts, r.Waited+call.Waited
	}
}

// AnsweredBy counts the calls behind r's solution by the model that answered, under
// the server's name for it. With several, r is no one model's result.
func (r Result) AnsweredBy() (counts map[string]int) {
	for _, call := range r.Calls {
		if name := cmp.Or(call.AnsweredBy, call.Model); name != "" && call.Error == "" && !call.Discarded {
			counts = mix.Add(counts, map[string]int{name: 1})
		}
	}
	return counts
}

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
	// Judged counts the verdicts that are a model's opinion. JudgeCalls counts the calls
	// that grading made, and JudgeUsage sums them.
	Judged, JudgeCalls int
	JudgeUsage         provider.Usage
	// Origin is set if any result is not a live model's.
	Origin provider.Origin
	// AnsweredBy sums [Result.AnsweredBy] of the results that are resolved or failed, by
	// the jobs' model. It must not be changed, since summaries share it.
	AnsweredBy map[string]map[string]int
}

// Summary returns the summary of r's job alone.
func (r Result) Summary() Summary {
	s := Summary{Jobs: 1, Calls: len(r.Calls), Usage: r.Usage, Requests: r.Requests, JudgeCalls: len(r.Judging)}
	for _, call := range r.Judging {
		s.JudgeUsage = s.JudgeUsage.Add(call.Usage)
	}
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
	if r.Verdict.Judge != "" {
		s.Judged = s.Resolved + s.Failed
	}
	if counts := r.AnsweredBy(); s.Resolved+s.Failed > 0 && counts != nil {
		s.AnsweredBy = map[string]map[string]int{r.Job.Model: counts}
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
		s.Judged += o.Judged
		s.JudgeCalls += o.JudgeCalls
		s.JudgeUsage = s.JudgeUsage.Add(o.JudgeUsage)
		s.Origin = cmp.Or(o.Origin, s.Origin)
		s.AnsweredBy = addAnswers(s.AnsweredBy, o.AnsweredBy)
	}
	return s
}

// addAnswers changes neither of its arguments.
func addAnswers(a, b map[string]map[string]int) map[string]map[string]int {
	if len(b) == 0 {
		return a
	}
	sum := maps.Clone(b)
	for model, counts := range a {
		sum[model] = mix.Add(counts, sum[model])
	}
	return sum
}

// with returns s with the result of a job that it counts already.
func (s Summary) with(r Result) Summary { return s.Add(r.Summary(), Summary{Jobs: -1}) }

// Unfinished counts the jobs that running the experiment again would do: those
// without a result, and those that ended in an error.
func (s Summary) Unfinished() int { return s.Jobs - s.Done + s.Errors }
