package repo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// An Issue is a problem to repair.
type Issue struct {
	Text string
	// Hints follow the issue in the prompt: suspect files, for example.
	Hints string
	// Instructions follow [Repo.Instructions] in the system prompt.
	Instructions string
	// OnTest, if set, sees the results of the tests that Repair itself runs.
	OnTest func(TestResult)
}

// A Fix is what came of a repair.
type Fix struct {
	Patch string
	// Files are those that the patch changes. Omitted names the changes that it
	// leaves out, each with the reason.
	Files, Omitted []string
	// Explanation is the model's own account of the change.
	Explanation string
	// Before and After are the results of the tests without the patch and with
	// it. Each is nil if they were not run.
	Before, After *TestResult
	Run           agent.Result
}

// ErrTestsFail is returned by [Repo.Repair] when the model stands by a patch
// that mends only some of the failing tests. It matches [agent.ErrNoAnswer].
var ErrTestsFail = fmt.Errorf("%w: the tests still fail", agent.ErrNoAnswer)

// ErrTestsCannotRun is returned by [Repo.Repair], before the model is called,
// when the test command or something that it needs is missing.
var ErrTestsCannotRun = errors.New("the test command cannot run in the sandbox")

// DefaultLimits returns the limits of a repair whose runner leaves them zero.
// They let a capable model finish; the one on cost binds where prices are known.
func DefaultLimits() agent.Limits {
	return agent.Limits{
		Steps: 150, InputTokens: 8_000_000, OutputTokens: 150_000, Time: time.Hour, Dollars: 3, WaiveUnpriced: true,
		ReplyTokens: 16_000,
		// Each tool cuts its own output and says how to get the rest. A step that
		// prints several must not have that cut out in turn.
		ObservationBytes: 5 * maxOutput,
	}
}

// Repair has the runner's model resolve an issue, with the repository's tools
// ahead of any of its own. A runner without an Executor gets the sandbox, and
// limits that it leaves zero are the [DefaultLimits].
//
// The tests run once before the model is called, and a command that cannot run
// is an error. They run again on each answer, which is refused if they fail. A
// nil error therefore means a patch with which the tests, if any, pass. What
// edit_file and write_file did to files that git ignores is undone before that.
//
// However the run ends, the Fix holds the patch so far.
func (r *Repo) Repair(ctx context.Context, runner agent.Runner, issue Issue) (Fix, error) {
	if strings.TrimSpace(issue.Text) == "" {
		return Fix{}, errors.New("repo: the issue is empty")
	}
	p := &repair{Repo: r, issue: issue}
	if err := p.begin(ctx); err != nil {
		return p.fix, err
	}
	runner.Tools = slices.Concat(r.Tools(), runner.Tools)
	runner.Limits = runner.Limits.Or(DefaultLimits())
	if runner.Executor == nil {
		runner.Executor = r.box
	}
	task := agent.Task{Prompt: p.prompt(ctx), Instructions: joinLines(r.Instructions(), issue.Instructions), Check: p.check}
	var err error
	if p.fix.Run, err = runner.Run(ctx, task); err != nil {
		err = errors.Join(err, p.salvage(ctx, errors.Is(err, agent.ErrNoAnswer)))
	} else if p.fix.After != nil && !p.fix.After.Passed {
		err = fmt.Errorf("repo: %w", ErrTestsFail)
	}
	return p.fix, err
}

type repair struct {
	*Repo
	issue  Issue
	fix    Fix
	undone []string // ignored files whose edits were taken back for the last run of the tests
}

// missingPart matches a log which shows that the environment is at fault.
var missingPart = regexp.MustCompile(`(?m)^\S*python[\d.]*: No module named |module lookup disabled by GOPROXY=off|^(npm (ERR!|error) )Missing script`)

func (p *repair) begin(ctx context.Context) (err error) {
	if !p.hasTests() {
		return nil
	}
	if p.fix.Before, err = p.verify(ctx); err != nil {
		return err
	}
	if t := p.fix.Before; !t.Passed && (t.ExitCode == 126 || t.ExitCode == 127 || missingPart.MatchString(t.Log)) {
		return fmt.Errorf("repo: %w (exit code %d):\n%s", ErrTestsCannotRun, t.ExitCode, strings.TrimSpace(lastLines(t.Log, 2000)))
	}
	return nil
}

func (p *repair) verify(ctx context.Context) (*TestResult, error) {
	result, err := p.Test(ctx)
	if err != nil {
		return nil, fmt.Errorf("repo: running the tests: %w", err)
	}
	if p.issue.OnTest != nil {
		p.issue.OnTest(result)
	}
	return &result, nil
}

//go:embed issue.tmpl
var issuePrompt string

func (p *repair) prompt(ctx context.Context) string {
	data := struct {
		Text, Hints, Files, Dir, Test, Failure, Missing string
		Before                                          *TestResult
	}{Text: strings.TrimSpace(p.issue.Text), Hints: p.issue.Hints, Dir: p.subdir, Before: p.fix.Before}
	data.Files, _ = call[string](ctx, p.Repo, "layout", nil) // the model can do without it
	data.Files = clip.Middle(data.Files, 3000)
	if len(p.options.Test) < 500 {
		data.Test = p.options.Test
	}
	if p.fix.Before != nil {
		data.Failure = clip.Middle(p.fix.Before.Summary, 4000)
		data.Missing = some(p.fix.Before.Missing)
	}
	return render(issuePrompt, data)
}

// check accepts a patch with which the tests pass. Some may fail for reasons of
// their own, so a model that has mended others and stands by its patch ends the run.
func (p *repair) check(ctx context.Context, answer agent.Value) (agent.Value, error) {
	c, err := p.nonEmptyChanges(ctx)
	if err != nil {
		return nil, err
	}
	p.fix.Explanation = "" // that of a refused answer is of another patch
	if said := answer.String(); !strings.Contains(said, "diff --git ") && said != "null" {
		p.fix.Explanation = strings.TrimSpace(said)
	}
	if c.Patch == p.fix.Patch && p.partlyMended() {
		return text(c.Patch), nil
	}
	if err := p.judge(ctx, c); err != nil {
		return nil, err
	}
	switch after := p.fix.After; {
	case after == nil || after.Passed:
		return text(p.fix.Patch), nil
	case p.partlyMended():
		return nil, fmt.Errorf("%s\n\nThese failed before your change too. Mend them if they belong to the issue; if none does, answer again", after.Summary)
	case len(p.undone) > 0:
		return nil, fmt.Errorf("%s\n\nYour edits to %s were undone first: git ignores such files, so no patch can hold them", after.Summary, some(p.undone))
	default:
		return nil, errors.New(after.Summary)
	}
}

// judge records the changes and how the tests fare with them.
func (p *repair) judge(ctx context.Context, c changes) (err error) {
	p.record(c)
	if !p.hasTests() || c.Patch == "" {
		return nil
	}
	// The tests must not pass on the strength of an edit that the patch lacks.
	if p.undone, err = call[[]string](ctx, p.Repo, "undo_ignored", nil); err != nil {
		return fmt.Errorf("repo: undoing edits to ignored files: %w", err)
	}
	result, err := p.verify(ctx)
	if err != nil {
		return err
	}
	if c, err = p.changes(ctx); err != nil { // the tests may have brought a lock file up to date
		return err
	}
	p.record(c)
	p.fix.After = result
	return nil
}

func (p *repair) record(c changes) {
	if c.Patch != p.fix.Patch {
		p.fix.After = nil
	}
	p.fix.Patch, p.fix.Files, p.fix.Omitted = c.Patch, c.Files, c.Omitted
}

// partlyMended reports whether some of the tests that failed now pass, and no
// others fail.
func (p *repair) partlyMended() bool {
	after := p.fix.After
	return after != nil && len(after.Failures) > 0 && len(after.Failures) < len(p.fix.Before.Failures) &&
		!slices.ContainsFunc(after.Failures, func(name string) bool { return !slices.Contains(p.fix.Before.Failures, name) })
}

// salvage collects the patch of a run that ended without one, and tests it if
// nothing broke.
func (p *repair) salvage(ctx context.Context, test bool) error {
	c, err := p.changes(context.WithoutCancel(ctx))
	if err != nil {
		return fmt.Errorf("repo: collecting the patch: %w", err)
	}
	if p.record(c); test && ctx.Err() == nil && p.fix.After == nil {
		return p.judge(ctx, c)
	}
	return nil
}

// Message returns a commit message for the fix of an issue: its first line, and
// then the model's explanation.
func (f Fix) Message(issue Issue) string {
	title, _, _ := strings.Cut(strings.TrimSpace(issue.Text), "\n")
	message := clip.Line("Fix: "+strings.TrimLeft(title, "# "), 72) + "\n"
	if f.Explanation != "" {
		message += "\n" + clip.Middle(f.Explanation, 4000) + "\n"
	}
	return strings.ReplaceAll(message, "\x00", "")
}
