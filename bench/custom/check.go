package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/sandbox"
)

// checkTime is the default of check_timeout.
const checkTime = 2 * time.Minute

// check copies the workspace into a new sandbox, which none of the agent's processes
// or settings reach, and runs the command there.
func (s *suite) check(ctx context.Context, t task, from sandbox.Sandbox, answer string) (bench.Verdict, error) {
	dir, err := os.MkdirTemp("", "agentsmith-check-")
	if err != nil {
		return bench.Verdict{}, err
	}
	defer hostfs.RemoveAll(dir) //nolint:errcheck // the verdict is in hand by then
	// What the agent has made unreadable must not earn it an error, and with that another attempt.
	opened, err := from.Run(ctx, sandbox.Command{Args: []string{"chmod", "-R", "u+rX", "."}, Merge: true, Timeout: checkTime})
	if err != nil {
		return bench.Verdict{}, err
	}
	if opened.Status != sandbox.OK {
		return bench.Verdict{Status: bench.Failed, Rules: "check", Kind: "unreadable", Reason: "the workspace cannot be read: " + ending(opened)}, nil
	}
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
	if err := s.placeCheck(ctx, box, t); err != nil {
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

// placeCheck puts t's check_files into a workspace. The program that the check starts
// is made executable if it is among them, since Windows and archives lose that bit.
func (s *suite) placeCheck(ctx context.Context, box sandbox.Commander, t task) error {
	program, _, _ := t.checkStart()
	if err := s.dir.place(ctx, box, t.CheckFiles); err != nil || !t.brings(program) || !strings.Contains(program, "/") {
		return err
	}
	return script(ctx, box, nil, `chmod +x -- "$1"`, program)
}

// brings reports whether t's check_files hold the file of that name.
func (t task) brings(name string) bool {
	return slices.ContainsFunc(t.CheckFiles, func(f file) bool { return slices.Contains(f.entries, path.Clean(name)) })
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
