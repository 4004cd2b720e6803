package projects

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

func (s *suite) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
	t, err := s.task(ctx, sub.TaskID)
	if err != nil {
		return bench.Verdict{}, err
	}
	files, err := project.Parse(sub.Solution)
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
		if cause, err := s.broken(ctx, t, hidden); err != nil || cause != "" {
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
		if dir, err := keep(s.workspaces, t.ID, files, v); err != nil {
			v.Flags = append(v.Flags, "the workspace was not kept: "+err.Error())
		} else {
			v.Log = "Workspace: " + dir + "\n\n" + v.Log
		}
	}
	return v, nil
}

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

func excerpt(r project.Report) string {
	if r.Failure == "" {
		return ""
	}
	return clip.Middle(strings.TrimSpace(r.Output), 4000)
}

// keep writes a project and its verdict into a new folder of parent.
func keep(parent, id string, files project.Files, v bench.Verdict) (string, error) {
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
