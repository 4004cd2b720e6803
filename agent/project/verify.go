package project

import (
	"bytes"
	"cmp"
	"context"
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

//go:embed decoys.py
var decoys string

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
	d, err := t.disguise(ctx, hidden)
	if err != nil {
		return Report{}, err
	}
	var all runLog
	for i, v := range d.Versions {
		log, err := t.run(ctx, job{Files: project, Hidden: v.Files})
		if err != nil {
			return Report{}, err
		}
		if log.sift(v.Decoys); i == 0 {
			all = log
		} else {
			all.merge(log)
		}
		if log.result.Status == sandbox.TimedOut {
			break
		}
	}
	all.require(d.Cases)
	return all.report(true), nil
}

// A disguise is the hidden tests in two versions, each with half made decoys.
type disguise struct {
	Versions []struct {
		Files  Files
		Decoys []string
	}
	// Cases has the tests that pytest is sure to collect, with the least number
	// of cases for each.
	Cases map[string]int
}

func (t Tester) disguise(ctx context.Context, hidden Files) (d disguise, err error) {
	box, err := t.open(ctx)
	if err != nil {
		return d, err
	}
	defer box.Close()
	input, _ := json.Marshal(hidden) // strings always encode
	var output bytes.Buffer
	result, err := box.Run(ctx, sandbox.Command{Args: []string{box.Info().Python, "-I", "-c", decoys}, Stdin: bytes.NewReader(input), Stdout: &output})
	if err == nil && (json.Unmarshal(output.Bytes(), &d) != nil || len(d.Versions) != 2) {
		err = fmt.Errorf("project: the hidden tests cannot be read: %s", clip.Middle(cmp.Or(result.Stderr, result.Error), 600))
	}
	return d, err
}

// sift takes the decoys out of l, and notes if one has passed.
func (l *runLog) sift(decoys []string) {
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
