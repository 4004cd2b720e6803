package repo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// A testRecord is what a Repo remembers of its tests, so that none runs twice for nothing.
type testRecord struct {
	mu          sync.Mutex
	atStart     map[string]*TestResult // by their targets
	latest      TestResult
	latestPatch string
}

func key(targets []string) string { return strings.Join(targets, "\x00") }

// add records a result that the workspace gave with a patch.
func (t *testRecord) add(patch string, result TestResult) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if patch != "" {
		t.latest, t.latestPatch = result, patch
		return
	}
	if t.atStart == nil {
		t.atStart = map[string]*TestResult{}
	}
	t.atStart[key(result.Targets)] = &result
}

// find returns what is recorded of some targets with a patch, or nil.
func (t *testRecord) find(patch string, targets []string) *TestResult {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case patch == "":
		return t.atStart[key(targets)]
	case patch == t.latestPatch && slices.Equal(targets, t.latest.Targets):
		return new(t.latest)
	}
	return nil
}

// latestWith returns the result by which a patch was judged, or nil.
func (t *testRecord) latestWith(patch string) *TestResult {
	t.mu.Lock()
	defer t.mu.Unlock()
	if patch != t.latestPatch || t.latest.byModel {
		return nil
	}
	return new(t.latest)
}

type testArgs struct {
	Target string `json:"target,omitempty"`
}

func (r *Repo) testTool() agent.Tool {
	const does = "Run the project's tests, or only the target: files, a folder, or a test's name as a log gives it. " +
		"Returns what changed since the start, failures first."
	return agent.NewTool("run_tests", does, r.runTests)
}

func (r *Repo) runTests(ctx context.Context, in testArgs) (agent.Report, error) {
	c, err := r.changes(ctx)
	if err != nil {
		return agent.Report{}, err
	}
	s, note := selection{targets: []string{in.Target}}, ""
	if strings.TrimSpace(in.Target) == "" {
		var ok bool
		s, ok, err = r.testsFor(ctx, c.Files)
		if !ok {
			return agent.Report{}, cmp.Or(err, errors.New("the tests cannot all be run here, and none is near a changed file: give a target"))
		}
		if s.targets != nil {
			note = "[These are the tests nearest to your changes: " + strings.Join(s.targets, " ") + "]"
		}
	}
	result, err := r.test(ctx, s)
	if err != nil {
		return agent.Report{}, err
	}
	if c.Patch != "" {
		start := r.tested.find("", s.targets)
		if start == nil && len(result.Failures) > 0 {
			start, err = r.testStart(ctx, s.targets)
		}
		result.compare(start)
	}
	if c.Patch != "" || r.tested.find("", s.targets) == nil { // the first result stands for the start
		result.byModel = true
		r.tested.add(c.Patch, result)
	}
	report := abridged(joinLines(clip.Middle(result.Summary, maxOutput), note), joinLines(result.whole(), note))
	report.Failed = !result.Passed
	return report, err
}

// testStart returns how some tests fare on the starting tree, or nil if that cannot be found out.
func (r *Repo) testStart(ctx context.Context, targets []string) (*TestResult, error) {
	if known := r.tested.find("", targets); known != nil && (!known.byModel || r.patched == nil) {
		return known, nil
	}
	if r.inPlace || targets == nil && r.options.RunTests != nil { // which may choose its tests by the changes
		return nil, nil
	}
	result, err := r.testStartingTree(ctx, selection{targets: targets, existing: true})
	if err != nil {
		return nil, err
	}
	r.tested.add("", result)
	return &result, nil
}

// testStartingTree prefers a clean copy, since in the workspace the tests could leave
// a build of the old code behind.
func (r *Repo) testStartingTree(ctx context.Context, s selection) (TestResult, error) {
	if r.patched == nil {
		state, err := call[struct{ Base string }](ctx, r, "snapshot.load", nil)
		if err != nil {
			return TestResult{}, err
		}
		return r.testTree(ctx, s, state.Base)
	}
	clean, err := r.patched(ctx, "")
	if err != nil {
		return TestResult{}, agent.Abort(err)
	}
	defer clean.Close()
	defer r.keepBuilds(clean)
	return clean.test(ctx, s)
}
