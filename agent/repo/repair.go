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
	// ChangedTests are those of Files in which it changes tests or their settings.
	// They are known once the tests have passed with the whole patch.
	ChangedTests []string
	// Explanation is the model's own account of the change.
	Explanation string
	// Before and After are the results of the tests without the patch and with
	// it. After passes only if the tests as they were do. Each is nil if they were
	// not run.
	Before, After *TestResult
	Run           agent.Result
}

// ErrTestsFail is returned by [Repo.Repair] when the model stands by a patch
// that mends only some of the failing tests. It matches [agent.ErrNoAnswer].
var ErrTestsFail = fmt.Errorf("%w: the tests still fail", agent.ErrNoAnswer)

// ErrTestsChanged is returned by [Repo.Repair] when the model stands by a patch
// with which the tests pass only because it changes or skips some. The issue may
// call for that, which is for a person to judge: the Failures of [Fix.After] name
// the tests. It matches [agent.ErrNoAnswer].
var ErrTestsChanged = fmt.Errorf("%w: the patch needs tests changed", agent.ErrNoAnswer)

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
// nil error means a patch with which the tests, if any, pass both as they were
// and as it leaves them. A [Copy] proves that on a clean copy with only the patch
// applied. Any other Repo has only its workspace, where it first undoes what
// edit_file and write_file did to files that git ignores.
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
	} else if p.confirmed.needed {
		err = fmt.Errorf("repo: %w", ErrTestsChanged)
	} else if p.fix.After != nil && !p.fix.After.Passed {
		err = fmt.Errorf("repo: %w", ErrTestsFail)
	}
	return p.fix, err
}

type repair struct {
	*Repo
	issue     Issue
	fix       Fix
	undone    []string     // ignored files whose edits were taken back for the last run of the tests
	confirmed confirmation // of the patch in fix
}

// missingPart matches a log which shows that the environment is at fault.
var missingPart = regexp.MustCompile(`(?m)^\S*python[\d.]*: No module named |module lookup disabled by GOPROXY=off|^(npm (ERR!|error) )Missing script`)

func (p *repair) begin(ctx context.Context) (err error) {
	if !p.hasTests() {
		return nil
	}
	if p.fix.Before, err = p.verify(ctx, p.Repo, ""); err != nil {
		return err
	}
	if t := p.fix.Before; !t.Passed && (t.ExitCode == 126 || t.ExitCode == 127 || missingPart.MatchString(t.Log)) {
		return fmt.Errorf("repo: %w (exit code %d):\n%s", ErrTestsCannotRun, t.ExitCode, strings.TrimSpace(lastLines(t.Log, 2000)))
	}
	return nil
}

func (p *repair) verify(ctx context.Context, r *Repo, how string) (*TestResult, error) {
	result, err := r.Test(ctx)
	if err != nil {
		return nil, fmt.Errorf("repo: running the tests: %w", err)
	}
	if result.How = how; p.issue.OnTest != nil {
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
