package project

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

var (
	//go:embed harness.py
	harness string
	//go:embed decoys.py
	decoys string
)

// A Tester runs pytest on projects, each time in a fresh sandbox. Tests that
// fail are a [Report]; an error means that they could not be run.
type Tester struct {
	Opener sandbox.Opener
	// Config describes the sandboxes. Its Python supplies the packages, and its
	// time limit bounds one run of all tests. Its workspace, writable directories
	// and import allowlist are not used.
	Config sandbox.Config
}

// Ready reports whether the sandbox's interpreter has pytest and the named
// top-level modules.
func (t Tester) Ready(ctx context.Context, modules ...string) error {
	_, err := t.run(ctx, job{Needs: modules})
	return err
}

// Test runs the project's own tests, and measures their coverage.
func (t Tester) Test(ctx context.Context, project Files) (Report, error) {
	if err := project.Validate(); err != nil {
		return Report{}, fmt.Errorf("project: %w", err)
	}
	log, err := t.run(ctx, job{Files: project})
	if err != nil {
		return Report{}, err
	}
	return log.report(false), nil
}

// A job is the harness's input.
type job struct {
	Token  string   `json:"token"`
	Needs  []string `json:"needs"`
	Files  Files    `json:"files"`
	Hidden Files    `json:"hidden"`
}

// python runs the interpreter with c's arguments in a fresh sandbox, and gives it
// input as JSON.
func (t Tester) python(ctx context.Context, c sandbox.Command, input any) (sandbox.Result, sandbox.Info, error) {
	if t.Opener == nil {
		return sandbox.Result{}, sandbox.Info{}, errors.New("project: Tester.Opener is nil")
	}
	t.Config.Workspace, t.Config.Write, t.Config.Imports = "", nil, nil
	box, err := t.Opener.Open(ctx, t.Config)
	if err != nil {
		return sandbox.Result{}, sandbox.Info{}, err
	}
	defer box.Close()
	data, _ := json.Marshal(input) // strings always encode
	c.Args, c.Stdin = append([]string{box.Info().Python}, c.Args...), bytes.NewReader(data)
	result, err := box.Run(ctx, c)
	return result, box.Info(), err
}

// run has the harness do j. It is an error if pytest never started.
func (t Tester) run(ctx context.Context, j job) (runLog, error) {
	j.Token, j.Needs = rand.Text(), append([]string{"pytest"}, j.Needs...)
	events := &clip.Buffer{Head: 8 << 20}
	command := sandbox.Command{Args: []string{"-u", "-c", harness}, Env: []string{"PYTHONOPTIMIZE=", "PYTHONUTF8=1"}, Stdout: events}
	result, info, err := t.python(ctx, command, j)
	if err != nil {
		return runLog{}, err
	}
	// Without the sandbox's own paths, the same failure reads the same each time.
	portable := strings.NewReplacer(info.Workspace+"/project/", "", info.Workspace+"/", "")
	log := readLog(portable.Replace(string(events.Bytes())), j.Token)
	switch {
	case log.missing != nil:
		return runLog{}, fmt.Errorf("project: %s cannot import %s: name an interpreter that can, or the packages to install",
			info.Python, strings.Join(log.missing, ", "))
	case !log.ready:
		return runLog{}, fmt.Errorf("project: pytest did not start: %s", clip.Middle(cmp.Or(result.Stderr, result.Error), 600))
	}
	result.Stderr = portable.Replace(result.Stderr)
	log.result = result
	return log, nil
}

// Verify runs hidden tests against the project, whose own tests, conftest.py and
// pytest settings have no say. Every one must pass: a skip is a failure.
//
// The project shares a process with pytest, and could make any test pass. So the
// tests run twice, and each is in one of the runs a decoy, which expects
// something slightly wrong and must fail. Only the host knows which.
func (t Tester) Verify(ctx context.Context, project, hidden Files) (Report, error) {
	if err := errors.Join(project.Validate(), hidden.Validate()); err != nil {
		return Report{}, fmt.Errorf("project: %w", err)
	}
	var output bytes.Buffer
	result, _, err := t.python(ctx, sandbox.Command{Args: []string{"-I", "-c", decoys}, Stdout: &output}, hidden)
	if err != nil {
		return Report{}, err
	}
	var plan decoyPlan
	if json.Unmarshal(output.Bytes(), &plan) != nil || len(plan.Versions) != 2 {
		return Report{}, fmt.Errorf("project: the hidden tests cannot be read: %s", clip.Middle(cmp.Or(result.Stderr, result.Error), 600))
	}
	var all runLog
	for i, v := range plan.Versions {
		log, err := t.run(ctx, job{Files: project, Hidden: v.Files})
		if err != nil {
			return Report{}, err
		}
		log.removeDecoys(v.Decoys)
		if i == 0 {
			all = log
		} else {
			all.merge(log)
		}
		if log.result.Status == sandbox.TimedOut {
			break
		}
	}
	all.require(plan.Cases)
	return all.report(true), nil
}

// A decoyPlan is the hidden tests in two versions, each with half made decoys.
type decoyPlan struct {
	Versions []struct {
		Files  Files
		Decoys []string
	}
	// Cases has the tests that pytest is sure to collect, with the least number
	// of cases for each.
	Cases map[string]int
}

// removeDecoys takes the decoys out of l, and notes if one has passed.
func (l *runLog) removeDecoys(decoys []string) {
	l.names = slices.DeleteFunc(l.names, func(name string) bool {
		function, _, _ := strings.Cut(name, "[")
		if !slices.Contains(decoys, function) {
			return false
		}
		l.forged = l.forged || l.ended[name].Outcome == "passed"
		delete(l.ended, name)
		return true
	})
}

// require fails each test of which l knows too few cases. A project could have
// pytest forget those that fail, the decoys with them.
func (l *runLog) require(cases map[string]int) {
	known := map[string]int{}
	for _, name := range l.names {
		function, _, _ := strings.Cut(name, "[")
		known[function]++
	}
	for _, test := range slices.Sorted(maps.Keys(cases)) {
		if file, _, _ := strings.Cut(test, "::"); known[test] < cases[test] && known[file] == 0 {
			l.names = append(l.names, test)
		}
	}
}

// merge adds the other run to l. A test that is in both, such as an inherited one,
// may have been a decoy under another name, so it passes if it passed once.
func (l *runLog) merge(other runLog) {
	for _, name := range other.names {
		if !slices.Contains(l.names, name) {
			l.names = append(l.names, name)
		}
		if l.ended[name].Outcome != "passed" {
			l.ended[name] = other.ended[name]
		}
	}
	slices.Sort(l.names) // their order would tell nothing but how they were split
	if l.finished && l.collected {
		l.result, l.status = other.result, other.status
	}
	l.finished, l.collected, l.forged = l.finished && other.finished, l.collected && other.collected, l.forged || other.forged
}
