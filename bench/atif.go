package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

// atifVersion is the first version of the format that can hold sub-agents in one line.
const atifVersion = "ATIF-v1.7"

// An atifTrajectory is a run in Harbor's Agent Trajectory Interchange Format. The format
// allows no fields but its own, so all of ours are under "extra".
type atifTrajectory struct {
	Schema  string           `json:"schema_version"`
	Session string           `json:"session_id"`
	ID      string           `json:"trajectory_id"`
	Agent   atifAgent        `json:"agent"`
	Notes   string           `json:"notes,omitempty"`
	Steps   []atifStep       `json:"steps"`
	Totals  map[string]any   `json:"final_metrics"`
	Extra   map[string]any   `json:"extra,omitempty"`
	Others  []atifTrajectory `json:"subagent_trajectories,omitempty"`
}

type atifAgent struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Model   string `json:"model_name,omitempty"`
}

type atifStep struct {
	ID          int             `json:"step_id"`
	Time        time.Time       `json:"timestamp,omitzero"`
	Source      string          `json:"source"`
	Model       string          `json:"model_name,omitempty"`
	Message     any             `json:"message"` // a string, or a list of parts
	Reasoning   string          `json:"reasoning_content,omitempty"`
	Calls       []atifCall      `json:"tool_calls,omitempty"`
	Observation atifObservation `json:"observation,omitzero"`
	Metrics     map[string]any  `json:"metrics,omitempty"`
	ModelCalls  *int            `json:"llm_call_count,omitempty"`
	Copied      bool            `json:"is_copied_context,omitempty"`
	Extra       map[string]any  `json:"extra,omitempty"`
}

type atifCall struct {
	ID        string         `json:"tool_call_id"`
	Name      string         `json:"function_name"`
	Arguments any            `json:"arguments"`
	Extra     map[string]any `json:"extra,omitempty"`
}

type atifObservation struct {
	Results []atifResult `json:"results"`
}

type atifResult struct {
	CallID  string              `json:"source_call_id,omitempty"`
	Content any                 `json:"content"`
	Runs    []map[string]string `json:"subagent_trajectory_ref,omitempty"`
}

// newATIF returns r in [FormatATIF].
func newATIF(r Result) atifTrajectory {
	job := r.Job
	t := atifTrajectory{Session: job.Key(), ID: job.Key(), Agent: atifAgent{job.Scaffold, job.ScaffoldVersion, job.Model}}
	t.addRun(chosenRun(r))
	var notes []string
	if r.Origin != "" {
		notes = append(notes, fmt.Sprintf("No live model made this run: its origin is %q.", r.Origin))
	}
	if t.addBranches(r) {
		notes = append(notes, "The steps are those of the chosen branch. The other branches are embedded, and the totals count all.")
	}
	if len(t.Steps) == 0 { // the format wants one
		step := atifStep{Time: r.Started.UTC(), Source: "agent", Message: r.Solution}
		switch {
		case r.Solution == "" && r.Error != "":
			step.Source, step.Message = "system", r.Error
		case len(r.Calls) == 0:
			step.ModelCalls = new(0)
		}
		t.add(step)
	}
	t.Notes, t.Totals = strings.Join(notes, " "), atifTotals(r.Calls)
	t.Totals["total_steps"] = len(t.Steps)
	verdict := r.Verdict
	verdict.Log = ""
	t.Extra = lo.OmitByValues(map[string]any{
		"version": exportVersion, "producer": "agentsmith", "commit": r.Commit, "run": job.RunID(), "repeat": job.Repeat,
		"suite": job.Suite, "variant": job.Variant, "task_id": job.TaskID, "task_hash": job.TaskHash, "origin": string(r.Origin),
		"claimed": r.Claimed, "stop": string(r.Trajectory.Stop), "error": r.Error, "solution": r.Solution,
	}, []any{""})
	t.Extra["verdict"] = verdict
	return t
}

// atifTotals sums the calls of the attempt that a result tells of. Those of earlier
// attempts are summed apart, and a judge's are not the agent's.
func atifTotals(calls []Call) map[string]any {
	var own, discarded Result
	calls = lo.Reject(calls, func(c Call, _ int) bool { return c.Judge })
	earlier, last := lo.FilterReject(calls, func(c Call, _ int) bool { return c.Discarded })
	own.SetCalls(last)
	discarded.SetCalls(earlier)
	totals := map[string]any{}
	if len(last) > 0 {
		totals = atifUsage("total_", own.Usage)
	}
	if len(earlier) > 0 {
		extra, _ := totals["extra"].(map[string]any)
		totals["extra"] = lo.Assign(extra, map[string]any{"discarded_attempts": atifUsage("total_", discarded.Usage)})
	}
	return totals
}

// atifUsage returns the metrics of a step, or with the prefix "total_" those of a run.
func atifUsage(prefix string, u provider.Usage) map[string]any {
	metrics := map[string]any{prefix + "prompt_tokens": u.Input, prefix + "completion_tokens": u.Output, prefix + "cached_tokens": u.Cached}
	if u.Dollars != nil {
		metrics[prefix+"cost_usd"] = *u.Dollars
	}
	extra := lo.OmitByValues(map[string]any{
		"cache_write_tokens": u.CacheWrite, "reasoning_tokens": u.Reasoning, "tokens_estimated": u.Estimated, "priced_by": u.PricedBy,
	}, []any{0, false, ""})
	if len(extra) > 0 {
		metrics["extra"] = extra
	}
	return metrics
}

func (t *atifTrajectory) add(step atifStep) {
	step.ID = len(t.Steps) + 1
	t.Steps = append(t.Steps, step)
}

func (t *atifTrajectory) addRun(run agent.Result) {
	t.Schema = atifVersion
	if run.System != "" {
		t.add(atifStep{Source: "system", Message: run.System})
	}
	for i, step := range run.History() {
		copied := i < len(run.Earlier)
		if step.Prompt != "" {
			t.add(atifStep{Time: step.Started.UTC(), Source: "user", Message: atifContent(step.Prompt, step.PromptImages), Copied: copied})
		}
		reply := step.Reply
		s := atifStep{
			Time: step.Started.UTC(), Source: "agent", Model: cmp.Or(reply.AnsweredBy, reply.Model),
			Message: reply.Message.Text, Reasoning: reply.Message.Reasoning, Copied: copied,
			Extra: lo.OmitByValues(map[string]any{"outcome": string(step.Outcome), "error": step.Error}, []any{""}),
		}
		if !copied {
			s.Metrics, s.ModelCalls = atifUsage("", reply.Usage), new(1)
		}
		s.Calls = atifCalls(step, len(t.Steps)+1)
		s.Observation.Results = t.observe(step, s.Calls)
		t.add(s)
	}
}

// embed adds a run that is part of t, and returns its id.
func (t *atifTrajectory) embed(run agent.Result, by atifAgent) string {
	other := atifTrajectory{Session: t.Session, ID: fmt.Sprintf("%s.%d", t.ID, len(t.Others)+1), Agent: by}
	other.addRun(run)
	if len(other.Steps) == 0 {
		other.add(atifStep{Source: "system", Message: "The run ended before its first step."})
	}
	other.Totals = atifUsage("total_", run.Usage)
	other.Totals["total_steps"] = len(other.Steps)
	t.Others = append(t.Others, other)
	return other.ID
}

// addBranches embeds the branches that [BestOf] did not choose, and reports whether there are any.
func (t *atifTrajectory) addBranches(r Result) (added bool) {
	chosen := int(r.Verdict.Metrics[metricChosen])
	for n := 1; chosen > 0; n++ {
		r.Verdict.Metrics = map[string]float64{metricChosen: float64(n)}
		branch := chosenRun(r)
		if len(branch.Steps) == 0 {
			break
		}
		if n != chosen {
			branch.Usage = provider.Usage{}
			for _, step := range branch.Steps {
				branch.Usage = branch.Usage.Add(step.Reply.Usage)
			}
			t.embed(branch, t.Agent)
			added = true
		}
	}
	return added
}

// atifCalls returns a step's action. Code is a call of "python", whose own calls of
// tools are under "extra", since the model did not make them one by one.
func atifCalls(step agent.Step, number int) (calls []atifCall) {
	if code := step.Action.Code; code != "" {
		call := atifCall{Name: "python", Arguments: map[string]string{"code": code}}
		inner := lo.Map(step.Tools, func(use agent.ToolUse, _ int) map[string]any {
			return map[string]any{"function_name": use.Name, "arguments": atifArguments(use.Args), "output": use.Output, "failed": use.Failed}
		})
		if len(inner) > 0 {
			call.Extra = map[string]any{"calls": inner}
		}
		calls = append(calls, call)
	}
	for _, call := range step.Action.Calls {
		calls = append(calls, atifCall{ID: call.ID, Name: call.Name, Arguments: atifArguments(call.Args)})
	}
	for i, call := range calls {
		if call.ID == "" || slices.ContainsFunc(calls[:i], func(other atifCall) bool { return other.ID == call.ID }) {
			calls[i].ID = fmt.Sprintf("step_%d_call_%d", number, i+1)
		}
	}
	return calls
}

// atifArguments returns an object, whatever the model wrote.
func atifArguments(args json.RawMessage) any {
	switch text := strings.TrimSpace(string(args)); {
	case text == "":
		return struct{}{}
	case text[0] == '{' && json.Valid(args):
		return json.RawMessage(strings.ToValidUTF8(text, "\uFFFD"))
	default:
		return map[string]string{"unparsed": text}
	}
}

// observe returns what the model was told of a step: the result of each native call, or
// else one observation. It embeds the runs of the step's sub-agents.
func (t *atifTrajectory) observe(step agent.Step, calls []atifCall) (results []atifResult) {
	told := agent.Result{Steps: []agent.Step{step}}.Messages()
	if told[len(told)-1].Role == provider.RoleAssistant { // the reply was the answer
		return nil
	}
	for _, m := range told {
		if m.Role == provider.RoleTool {
			results = append(results, atifResult{CallID: calls[len(results)].ID, Content: atifContent(m.Text, m.Images)})
		}
	}
	if len(results) == 0 {
		results = []atifResult{{Content: atifContent(step.Observation(), step.Images)}}
		if len(calls) == 1 {
			results[0].CallID = calls[0].ID
		}
	}
	for i, use := range step.Tools {
		if use.Run != nil {
			result := &results[min(i, len(results)-1)]
			id := t.embed(*use.Run, atifAgent{Name: use.Name, Version: t.Agent.Version})
			result.Runs = append(result.Runs, map[string]string{"trajectory_id": id})
		}
	}
	return results
}

// atifContent gives each image as a data URL, so that a line stands alone.
func atifContent(text string, images []provider.Image) any {
	if len(images) == 0 {
		return text
	}
	parts := []map[string]any{{"type": "text", "text": text}}
	for _, image := range images {
		parts = append(parts, map[string]any{"type": "image", "source": map[string]string{"media_type": image.Type(), "path": image.URL()}})
	}
	return parts
}
