package pyfunc

import (
	"context"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// Grade implements [bench.Suite].
func (s *Suite) Grade(ctx context.Context, sub bench.Submission) (bench.Verdict, error) {
	t, err := s.task(sub.TaskID)
	switch {
	case err != nil:
		return bench.Verdict{}, err
	case len(t.Tests) == 0 && strings.TrimSpace(sub.Solution) != "":
		return bench.Verdict{Status: bench.Skipped, Reason: "the task has no tests"}, nil
	case strings.TrimSpace(sub.Solution) == "":
		return t.verdict(report{broke: "there is no solution"}, "empty"), nil
	}
	r, err := s.grade(ctx, t, sub.Solution)
	if err != nil {
		return bench.Verdict{}, err
	}
	cause, err := s.broken(ctx, t, sub.Solution, r)
	if cause != "" {
		return bench.Verdict{Status: bench.Error, Reason: clip.Line("the task's tests cannot run here: "+cause, 400)}, err
	}
	return t.verdict(r, r.kind()), err
}

func (s *Suite) grade(ctx context.Context, t Task, solution string) (report, error) {
	p, boxes := t.program(solution, t.Tests), s.sandboxes
	if p.Plus = t.Plus; t.Plus != nil || len(strings.Join(t.Tests, "")) > longTests {
		boxes = boxes.roomy()
	}
	return boxes.run(ctx, p)
}

// longTests is the size past which tests are taken for EvalPlus's inputs, which
// it also publishes written out as code.
const longTests = 4 << 10

// broken returns why no solution could have passed, if that is so. The reference
// decides where there is one, so that a solution cannot make an error of its own
// failure by feigning a missing module.
func (s *Suite) broken(ctx context.Context, t Task, solution string, r report) (cause string, err error) {
	switch {
	case r.blame == blameSolution:
		return "", nil
	case t.Reference == "" && r.blame < blameLikely:
		return "", nil
	case t.Reference == "" || t.Reference == solution && r.blame == blameLikely:
		return r.cause, nil
	}
	control, err := s.grade(ctx, t, t.Reference)
	return control.cause, err
}

func (t Task) verdict(r report, kind string) bench.Verdict {
	v := bench.Verdict{Status: bench.Resolved}
	for i, test := range t.Tests {
		v.Tests = append(v.Tests, bench.Test{Name: clip.Line(test, 200), Passed: r.passed(i), Seen: i >= t.Hidden})
	}
	if faults := r.faults(t.Tests); len(faults) > 0 {
		v.Status, v.Kind, v.Reason = bench.Failed, kind, clip.Line(faults[0], 400)
		v.Log = clip.Middle(strings.TrimSpace(strings.Join(faults, "\n")+"\n"+r.output), 4000)
	}
	return v
}
