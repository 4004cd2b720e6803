package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

const (
	// longestText bounds one text of a trace; its start and end are kept.
	longestText = 256 << 10
	// chunkSize is about how much the page unpacks to show one trace.
	chunkSize = 1 << 20
	// mostTests bounds the tests listed for one result, failures first.
	mostTests = 200
	// linkLength is how much of a job's key names its attempt in a link. Nothing else
	// in the report enters the key, so a link outlives the page it was copied from.
	linkLength = 16
)

// A trace is one result as the page shows it. Every field is plain text.
type trace struct {
	Facts    [][2]string `json:"facts"`
	Problems []string    `json:"problems,omitempty"`
	System   string      `json:"system,omitempty"`
	Steps    []traceStep `json:"steps,omitempty"`
	Solution string      `json:"solution,omitempty"`
	Diff     bool        `json:"diff,omitempty"`
	// Files takes the place of a Solution that is a whole project.
	Files [][2]string  `json:"files,omitempty"`
	Tests []bench.Test `json:"tests,omitempty"`
	Score string       `json:"score,omitempty"`
	Log   string       `json:"log,omitempty"`
}

// A traceStep is one step of a trace. Touch marks the first at a patched file.
type traceStep struct {
	Outcome     agent.Outcome `json:"outcome"`
	Facts       string        `json:"facts"`
	Prompt      string        `json:"prompt,omitempty"`
	Reasoning   string        `json:"reasoning,omitempty"`
	Thought     string        `json:"thought,omitempty"`
	Source      string        `json:"source,omitempty"`
	Reply       string        `json:"reply,omitempty"`
	Observation string        `json:"observation,omitempty"`
	Touch       bool          `json:"touch,omitempty"`

	PromptImages []traceImage `json:"promptImages,omitempty"`
	Images       []traceImage `json:"images,omitempty"`
}

// newTrace takes a result and the attempt that was made of it. Its images go into images.
func newTrace(r bench.Result, a *attempt, images *album) trace {
	t := trace{Facts: facts(r), System: bound(r.Trajectory.System), Diff: a.patch, Files: projectFiles(r.Solution), Log: bound(r.Verdict.Log)}
	t.Solution = when(len(t.Files) == 0, bound(r.Solution))
	t.Problems = mapped(slices.Compact(nonEmpty(r.Verdict.Reason, r.Error)), bound)
	for _, flag := range r.Verdict.Flags {
		t.Problems = append(t.Problems, "Flag: "+flag)
	}
	for i, s := range r.Trajectory.Steps {
		t.Steps = append(t.Steps, traceStep{
			Outcome: s.Outcome, Prompt: bound(s.Prompt), Reasoning: bound(s.Reply.Message.Reasoning), Thought: bound(s.Action.Thought),
			Source: bound(source(s)), Reply: bound(s.Reply.Message.Text + s.Reply.Overrun), Observation: bound(s.Observation()), Touch: i+1 == a.touch,
			PromptImages: images.add(s.PromptImages), Images: images.add(s.Images),
			Facts: fmt.Sprintf("%s · model %s · action %s", inAndOut(s.Reply.Usage), seconds(s.Reply.Latency.Seconds()), seconds(s.Duration.Seconds())),
		})
	}
	if a.tests > 0 {
		tests := slices.SortedStableFunc(slices.Values(r.Verdict.Tests), func(a, b bench.Test) int { return count(a.Passed) - count(b.Passed) })
		passed := lo.CountBy(tests, func(test bench.Test) bool { return test.Passed })
		t.Tests = tests[:min(a.tests, mostTests)]
		t.Score = fmt.Sprintf("%d of %d passed", passed, a.tests) + when(a.tests > mostTests, fmt.Sprintf(", %d listed", mostTests))
	}
	return t
}

func inAndOut(u provider.Usage) string {
	return fmt.Sprintf("%s%d in, %d out", estimated(u), u.Input, u.Output)
}

// source returns the step's action as code, or "" if the page should show the reply
// itself, because a scaffold such as oneshot took it for the answer. An earlier
// release stored that as a call of final_answer which the reply does not hold.
func source(s agent.Step) string {
	answers := func(c provider.Call) bool { return c.Name == "final_answer" }
	madeUp := slices.ContainsFunc(s.Action.Calls, answers) && !slices.ContainsFunc(s.Reply.Message.Calls, answers)
	return when(len(s.Action.Answer) == 0 && !madeUp, s.Source())
}

// facts returns the names and values above a trace, without those that r lacks.
func facts(r bench.Result) [][2]string {
	facts := [][2]string{
		{"Claimed", []string{"no", "yes"}[count(r.Claimed)]}, {"Stop", string(r.Trajectory.Stop)},
		{"Failure", r.Verdict.Kind}, {"Rules", r.Verdict.Rules}, {"Judged by", r.Verdict.Judge}, {"Cost", costCell(r.Usage, 1).Text},
		{"Tokens", inAndOut(r.Usage)},
		{"Time", seconds(r.Duration.Seconds())}, {"Date", date(r.Started)},
	}
	for _, name := range sortedKeys(r.Verdict.Metrics) {
		facts = append(facts, [2]string{name, figure(r.Verdict.Metrics[name])})
	}
	return slices.DeleteFunc(facts, func(f [2]string) bool { return f[1] == "" || f[1] == absent })
}

// projectFiles returns the paths and contents of a solution that has the form
// {"files": {path: content}}.
func projectFiles(solution string) [][2]string {
	var project struct{ Files map[string]string }
	if json.Unmarshal([]byte(solution), &project) != nil {
		return nil
	}
	return mapped(sortedKeys(project.Files), func(path string) [2]string { return [2]string{path, bound(project.Files[path])} })
}

func bound(text string) string { return clip.Middle(text, longestText) }

// An archive packs traces into chunks that a page can unpack one at a time.
type archive struct {
	// Each chunk is an element that holds JSON Lines, compressed with gzip, in base64.
	// Its data-end is the number of traces in it and before it.
	chunks []string
	lines  bytes.Buffer
	count  int
	images album
}

// add packs r's trace, and tells the attempt that was made of r where that is.
func (ar *archive) add(r bench.Result, a *attempt) {
	a.Trace, a.Link = ar.count, r.Job.Key()[:linkLength]
	_ = json.NewEncoder(&ar.lines).Encode(newTrace(r, a, &ar.images)) // a trace is only text, which always encodes
	ar.count++
	if ar.lines.Len() >= chunkSize {
		ar.flush()
	}
}

func (ar *archive) flush() {
	if ar.lines.Len() == 0 {
		return
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = ar.lines.WriteTo(zip) // writes to memory do not fail
	_ = zip.Close()
	data := base64.StdEncoding.EncodeToString(packed.Bytes()) // which needs no escaping
	ar.chunks = append(ar.chunks, fmt.Sprintf("<script type=\"text/plain\" data-end=\"%d\">%s</script>\n", ar.count, data))
}
