package projects

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// grade runs the hidden tests, which decide, and then the project's own, which are only measured.
func (s *suite) grade(ctx context.Context, t task, solution string) (bench.Verdict, error) {
	if err := s.tester.Ready(ctx, t.Needs...); err != nil {
		return bench.Verdict{}, err
	}
	files, err := project.Parse(solution)
	if err != nil {
		return bench.Verdict{
			Status: bench.Failed, Kind: "no_project", Reason: clip.Line(err.Error(), 400),
			Metrics: map[string]float64{"hidden_passed_pct": 0},
		}, nil
	}
	hidden, err := s.tester.Verify(ctx, files, t.Hidden)
	if err != nil {
		return bench.Verdict{}, err
	}
	if hidden.Failure == project.NoTests {
		return bench.Verdict{Status: bench.Skipped, Reason: "the task's tests folder holds no test"}, nil
	}
	if hidden.Failure != "" {
		if cause, err := s.environmentFault(ctx, t, hidden); err != nil || cause != "" {
			return bench.Verdict{Status: bench.Error, Reason: clip.Line("the hidden tests cannot run here: "+cause, 400)}, err
		}
	}
	own, err := s.tester.Test(ctx, files)
	if err != nil {
		return bench.Verdict{}, err
	}
	v := verdict(hidden, own)
	if s.workspaces != "" {
		// A verdict that has been paid for is not given up for want of a copy.
		if dir, err := saveWorkspace(s.workspaces, t.ID, files, v); err != nil {
			v.Flags = append(v.Flags, "the workspace was not kept: "+err.Error())
		} else {
			v.Log = "Workspace: " + dir + "\n\n" + v.Log
		}
	}
	return v, nil
}

// verdict words both runs. Only the hidden one decides the status.
func verdict(hidden, own project.Report) bench.Verdict {
	v := bench.Verdict{
		Status: bench.Resolved,
		Metrics: map[string]float64{
			"hidden_passed_pct": 100 * float64(hidden.Passed) / float64(max(len(hidden.Tests), 1)),
			"own_passed":        float64(own.Passed),
			"own_failed":        float64(own.Failed),
		},
		Log: fmt.Sprintf("Hidden tests: %s\n%s\n\nOwn tests: %s\n%s", hidden, excerpt(hidden), own, excerpt(own)),
	}
	if own.Coverage != nil {
		v.Metrics["coverage_pct"] = 100 * *own.Coverage
	}
	for _, test := range hidden.Tests {
		v.Tests = append(v.Tests, bench.Test{Name: clip.Line(test.Name, 200), Passed: test.Passed})
	}
	switch {
	case hidden.Failure != "":
		v.Status, v.Kind, v.Reason = bench.Failed, string(hidden.Failure), clip.Line(hidden.Reason, 400)
		if hidden.Failure == project.Logic && own.Failure == project.NoTests {
			v.Kind = string(project.NoTests)
		}
	case own.Failure == project.NoTests:
		v.Flags = []string{"the project has no tests of its own"}
	case own.Failure != "":
		v.Flags = []string{"the project fails its own tests"}
	}
	return v
}

// excerpt returns the output of a run that failed.
func excerpt(r project.Report) string {
	if r.Failure == "" {
		return ""
	}
	return clip.Middle(strings.TrimSpace(r.Output), 4000)
}

// saveWorkspace writes a project and its verdict into a new folder of parent.
func saveWorkspace(parent, id string, files project.Files, v bench.Verdict) (string, error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, time.Now().UTC().Format("20060102T150405Z")+"-"+id+"-*")
	if err != nil {
		return "", err
	}
	if err := files.Write(filepath.Join(dir, "project")); err != nil {
		return "", err
	}
	data, _ := json.MarshalIndent(v, "", "  ") // its metrics are finite
	return dir, os.WriteFile(filepath.Join(dir, "verdict.json"), append(data, '\n'), 0o666)
}

var (
	missingModule = regexp.MustCompile(`No module named '(\w+)'`)
	networkCode   = regexp.MustCompile(`\b(socket|urllib|http\.client|requests)\b`)
	networkFault  = regexp.MustCompile(`gaierror|Network is unreachable|failure in name resolution|Name or service not known`)
)

// environmentFault returns why no project could have passed the hidden tests, if that is so.
// The reference decides where there is one.
func (s *suite) environmentFault(ctx context.Context, t task, failed project.Report) (cause string, err error) {
	if t.Reference == nil {
		return s.missingDependency(ctx, t, failed), nil
	}
	if _, sound := s.sound.Load(t.ID); sound {
		return "", nil
	}
	control, err := s.tester.Verify(ctx, t.Reference, t.Hidden)
	if err != nil {
		return "", err
	}
	if control.Failure != "" {
		return "the reference fails them too: " + control.Reason, nil
	}
	s.sound.Store(t.ID, true)
	return "", nil
}

// missingDependency returns the reason of a failure that is for want of the network, or of a
// module that the hidden tests import and that the project was not asked to write.
func (s *suite) missingDependency(ctx context.Context, t task, failed project.Report) string {
	tests := strings.Join(slices.Sorted(maps.Values(t.Hidden)), "\n")
	if networkFault.MatchString(failed.Reason) && networkCode.MatchString(tests) {
		return "they need a network: " + failed.Reason
	}
	for _, m := range missingModule.FindAllStringSubmatch(failed.Reason+failed.Output, 10) {
		imported := regexp.MustCompile(`(?m)^\s*(from |import (.*, *)?)` + m[1] + `\b`).MatchString(tests)
		asked := regexp.MustCompile(`(?i)\b` + m[1] + `\b`).MatchString(t.Spec)
		if imported && !asked && s.tester.Ready(ctx, m[1]) != nil { // or the project has feigned it
			return m[0]
		}
	}
	return ""
}
