package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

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
}

func newTrace(r bench.Result) trace {
	files := patchedFiles(r.Solution)
	t := trace{Facts: facts(r), System: bound(r.Trajectory.System), Diff: len(files) > 0, Log: bound(r.Verdict.Log)}
	if t.Files = projectFiles(r.Solution); t.Files == nil {
		t.Solution = bound(r.Solution)
	}
	for _, problem := range slices.Compact([]string{r.Verdict.Reason, r.Error}) {
		if problem != "" {
			t.Problems = append(t.Problems, bound(problem))
		}
	}
	for _, flag := range r.Verdict.Flags {
		t.Problems = append(t.Problems, "Flag: "+flag)
	}
	touch := firstTouch(r.Trajectory.Steps, files)
	for i, s := range r.Trajectory.Steps {
		u := s.Reply.Usage
		t.Steps = append(t.Steps, traceStep{
			Outcome: s.Outcome, Prompt: bound(s.Prompt), Reasoning: bound(s.Reply.Message.Reasoning), Thought: bound(s.Action.Thought),
			Source: bound(source(s)), Reply: bound(s.Reply.Message.Text + s.Reply.Overrun), Observation: bound(s.Observation()), Touch: i+1 == touch,
			Facts: fmt.Sprintf("%s%d in, %d out · model %s · action %s",
				estimated(u), u.Input, u.Output, seconds(s.Reply.Latency.Seconds()), seconds(s.Duration.Seconds())),
		})
	}
	if tests := slices.Clone(r.Verdict.Tests); len(tests) > 0 {
		slices.SortStableFunc(tests, func(a, b bench.Test) int { return count(a.Passed) - count(b.Passed) })
		passed := 0
		for _, test := range tests {
			passed += count(test.Passed)
		}
		t.Tests, t.Score = tests[:min(len(tests), mostTests)], fmt.Sprintf("%d of %d passed", passed, len(tests))
		if len(tests) > mostTests {
			t.Score += fmt.Sprintf(", %d listed", mostTests)
		}
	}
	return t
}

// source returns the step's action as code, or "" if the page should show the
// reply itself. Scaffolds such as oneshot hand in a plain reply by making up a call
// of final_answer, which a stored step does not tell from one found in the text.
func source(s agent.Step) string {
	answers := func(c provider.Call) bool { return c.Name == "final_answer" }
	if slices.ContainsFunc(s.Action.Calls, answers) && !slices.ContainsFunc(s.Reply.Message.Calls, answers) {
		return ""
	}
	return s.Source()
}

func facts(r bench.Result) [][2]string {
	facts := [][2]string{
		{"Claimed", []string{"no", "yes"}[count(r.Claimed)]}, {"Stop", string(r.Trajectory.Stop)},
		{"Failure", r.Verdict.Kind}, {"Rules", r.Verdict.Rules}, {"Cost", cost(r.Usage, 1)},
		{"Tokens", fmt.Sprintf("%s%d in, %d out", estimated(r.Usage), r.Usage.Input, r.Usage.Output)},
		{"Time", seconds(r.Duration.Seconds())}, {"Date", dates(r.Started, r.Started)},
	}
	for name, value := range sorted(r.Verdict.Metrics) {
		facts = append(facts, [2]string{name, figure(value)})
	}
	return slices.DeleteFunc(facts, func(f [2]string) bool { return f[1] == "" || f[1] == absent })
}

// projectFiles returns the paths and contents of a solution that has the form
// {"files": {path: content}}.
func projectFiles(solution string) (files [][2]string) {
	var project struct{ Files map[string]string }
	if json.Unmarshal([]byte(solution), &project) == nil {
		for path, content := range sorted(project.Files) {
			files = append(files, [2]string{path, bound(content)})
		}
	}
	return files
}

func bound(text string) string { return clip.Middle(text, longestText) }

// An archive packs traces into chunks that a page can unpack one at a time.
type archive struct {
	Chunks []chunk
	lines  bytes.Buffer
	count  int
}

// A chunk is JSON Lines, compressed with gzip, in base64.
type chunk struct {
	End  int // the number of traces in it and before it
	Data string
}

// add returns the place of r's trace in the archive.
func (a *archive) add(r bench.Result) (int, error) {
	if err := json.NewEncoder(&a.lines).Encode(newTrace(r)); err != nil {
		return 0, err
	}
	if a.count++; a.lines.Len() >= chunkSize {
		a.flush()
	}
	return a.count - 1, nil
}

func (a *archive) flush() {
	if a.lines.Len() == 0 {
		return
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = a.lines.WriteTo(zip) // writes to memory do not fail
	_ = zip.Close()
	a.Chunks = append(a.Chunks, chunk{a.count, base64.StdEncoding.EncodeToString(packed.Bytes())})
}
