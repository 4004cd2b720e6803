package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/sandbox"
)

// checkTime is the default of check_timeout.
const checkTime = 2 * time.Minute

// program matches the name with which a command starts, unless that is a path.
var program = regexp.MustCompile(`^([\w.+-]+)(\s|$)`)

// checkable returns an error if the sandbox lacks the program that t's check starts
// with, so that no model is paid for a task that none can pass.
func checkable(ctx context.Context, box sandbox.Commander, t task) error {
	m := program.FindStringSubmatch(t.Check)
	if m == nil {
		return nil
	}
	result, err := box.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", `command -v -- "$0"`, m[1]}})
	if err == nil && result.Status != sandbox.OK {
		err = fmt.Errorf("the check needs the program %s, which the sandbox lacks", m[1])
	}
	return err
}

// gradeCheck runs t's check on what an attempt has left. A check that the task's own
// reference fails is broken, and counts against no model.
func (s *suite) gradeCheck(ctx context.Context, t task, sub bench.Submission) (bench.Verdict, error) {
	if sub.Sandbox == nil {
		return bench.Verdict{}, errors.New("a check needs the files that the agent left, so it cannot grade an answer from elsewhere")
	}
	v, err := s.check(ctx, t, sub.Sandbox, sub.Solution)
	if _, sound := s.sound.Load(t.ID); err != nil || v.Status == bench.Resolved || sound || !t.hasReference() {
		return v, err
	}
	box, err := s.open(ctx, t)
	if err != nil {
		return v, err
	}
	defer box.Close()
	if err := runReference(ctx, box, t); err != nil {
		return v, err
	}
	control, err := s.check(ctx, t, box, t.Reference)
	if err == nil && control.Status != bench.Resolved {
		return bench.Verdict{Status: bench.Error, Reason: "the reference fails the check too: " + control.Reason, Log: control.Log}, nil
	}
	if err == nil {
		s.sound.Store(t.ID, true)
	}
	return v, err
}

// check copies the workspace into a new sandbox, which none of the agent's processes
// or settings reach, and runs the command there.
func (s *suite) check(ctx context.Context, t task, from sandbox.Sandbox, answer string) (bench.Verdict, error) {
	dir, err := os.MkdirTemp("", "agentsmith-check-")
	if err != nil {
		return bench.Verdict{}, err
	}
	defer hostfs.RemoveAll(dir) //nolint:errcheck // the verdict is in hand by then
	err = sandbox.CopyOut(ctx, from, ".", dir, maxFiles)
	if errors.Is(err, sandbox.ErrTooLarge) {
		return bench.Verdict{Status: bench.Failed, Rules: "check", Kind: "too_large", Reason: "the workspace: " + errTooLarge.Error()}, nil
	}
	if err != nil {
		return bench.Verdict{}, err
	}
	box, err := s.Opener.Open(ctx, s.Config)
	if err != nil {
		return bench.Verdict{}, err
	}
	defer box.Close()
	if err := sandbox.CopyIn(ctx, box, ".", os.DirFS(dir)); err != nil {
		return bench.Verdict{}, err
	}
	if err := s.dir.place(ctx, box, t.CheckFiles); err != nil {
		return bench.Verdict{}, err
	}
	result, err := box.Run(ctx, t.command(t.Check, answer))
	v := bench.Verdict{Status: bench.Resolved, Rules: "check", Log: clip.Middle(result.Output, 8000)}
	if result.Status != sandbox.OK {
		v.Status, v.Kind, v.Reason = bench.Failed, "check_failed", "the check failed: "+ending(result)
	}
	if result.Status == sandbox.TimedOut {
		v.Kind = "timeout"
	}
	return v, err
}

func (t task) command(text, stdin string) sandbox.Command {
	return sandbox.Command{
		Args: []string{"bash", "-c", text}, Stdin: strings.NewReader(stdin), Merge: true, Render: true,
		Timeout: cmp.Or(time.Duration(t.CheckSeconds*float64(time.Second)), checkTime),
	}
}

func (t task) hasReference() bool { return t.Reference != "" || t.ReferenceCommand != "" }

// runReference does the part of t's own solution that is work in the sandbox.
func runReference(ctx context.Context, box sandbox.Commander, t task) error {
	if !t.hasReference() {
		return bench.ErrNoReference
	}
	if t.ReferenceCommand == "" {
		return nil
	}
	result, err := box.Run(ctx, t.command(t.ReferenceCommand, ""))
	if err == nil && result.Status != sandbox.OK {
		err = errors.New("the reference_command failed: " + ending(result))
	}
	return err
}

// ending words how a command failed, with the last line that it wrote.
func ending(r sandbox.Result) string {
	output := strings.TrimSpace(r.Output)
	how := r.Error
	if r.Status == sandbox.Failed {
		how = fmt.Sprint("exit status ", r.ExitCode)
	}
	return clip.Line(strings.TrimSuffix(how+": "+output[strings.LastIndex(output, "\n")+1:], ": "), 300)
}
