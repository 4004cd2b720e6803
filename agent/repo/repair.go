package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

// An Issue is a problem to repair.
type Issue struct {
	Text string
	// Images are shown with it: a screenshot of the fault, for example.
	Images []provider.Image
	// Hints follow the issue in the prompt: suspect files, for example.
	Hints string
	// Instructions follow [Repo.Instructions] in the system prompt.
	Instructions string

	// Applied, Patch and History continue an earlier repair of the issue: they are those
	// of its [Fix], and the [agent.Result.History] of its Run. Feedback is what the
	// user says to it, or the answer to its question. Without any, the model goes on.
	Applied  []string
	Patch    string
	History  []agent.Step
	Feedback string
	// Replace says that the new patch is to replace Patch, as for [Commit.Revises]. It is
	// then an error if the user has already applied Patch, since the new patch would lack
	// its changes.
	Replace bool

	// OnStage, if set, is told in a few plain words what Repair itself is about to do.
	OnStage func(stage string)
	// OnTest, if set, sees the results of the tests that Repair itself runs.
	OnTest func(TestResult)
	// OnStep, if set, sees the patch and the steps so far after each step, so that
	// they can be saved.
	OnStep func(Fix)
}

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
// nil error means a patch with which the tests, if any, pass in two forms: as they were
// before the patch, and with the patch's changes to them. A [Copy] proves that on a
// clean copy with only the patch applied. Any other Repo has only its workspace, where
// it first undoes what edit_file and write_file did to files that git ignores.
//
// Tests that [CopyOptions.FindTests] has found are held to less, since nobody has said
// that they pass: the patch must break none. If they take long, only those nearest to
// the patch are run.
//
// However the run ends, the Fix holds the patch so far.
func (r *Repo) Repair(ctx context.Context, runner agent.Runner, issue Issue) (Fix, error) {
	if strings.TrimSpace(issue.Text) == "" {
		return Fix{}, errors.New("repo: the issue is empty")
	}
	p := &repair{Repo: r, issue: issue}
	if r.foundTests {
		defer r.startTrial(ctx)()
	}
	task, err := p.prepare(ctx)
	if err != nil {
		return p.fix, err
	}
	runner.Tools = slices.Concat(r.Tools(), runner.Tools)
	if !slices.ContainsFunc(runner.Tools, func(t agent.Tool) bool { return t.Spec().Name == "ask_user" }) {
		runner.Tools = append(runner.Tools, agent.NewTool("ask_user", "Stop, and leave the user a question that you cannot go on without.", p.ask))
	}
	runner.Limits = runner.Limits.Or(DefaultLimits())
	if runner.Executor == nil {
		runner.Executor = r.box
	}
	runner.Hooks = agent.JoinHooks(runner.Hooks, agent.Hooks{AfterStep: p.afterStep})
	run, err := runner.Run(ctx, task)
	p.fix.Run = run
	switch {
	case err != nil:
		sound := errors.Is(err, agent.ErrNoAnswer) && !errors.Is(err, ErrQuestion)
		err = errors.Join(err, p.collectUnanswered(ctx, sound))
	case p.fix.Patch == "":
		err = wrap("repo", ErrDeclined)
	default:
		err = wrap("repo", p.objection.failure)
	}
	if p.fix.Patch != "" && !errors.Is(err, ErrQuestion) {
		p.fix.Subject, p.fix.Cause, p.fix.Change = parts(p.fix.Explanation)
		p.fix.Subject = styleOf(p.conventions.Subjects).apply(p.fix.subject(issue), p.fix.Files)
	}
	return p.fix, err
}

// A repair is the state of one call of [Repo.Repair].
type repair struct {
	*Repo
	issue       Issue
	conventions conventions
	fix         Fix
	objection   objection // to the patch in fix, once it is tested
	knowsTrial  bool      // the user has been told how it ended
	question    string
	toldToEdit  bool // an answer without a patch has been refused

	// These are the work up to the last step, for [Issue.OnStep].
	progress agent.Result
	latest   changes
}

// prepare does all that comes before the first request.
func (p *repair) prepare(ctx context.Context) (task agent.Task, err error) {
	p.conventions, err = call[conventions](ctx, p.Repo, "conventions.read", params{"subdir": p.subdir})
	if err != nil {
		return task, fmt.Errorf("repo: reading AGENTS.md: %w", err)
	}
	if err := p.testBefore(ctx); err != nil {
		return task, err
	}
	if err := p.putBack(ctx); err != nil {
		return task, err
	}
	task = agent.Task{
		Instructions: joinLines(p.instructions(true), p.issue.Instructions), History: p.issue.History, Check: p.check,
	}
	if len(task.History) > 0 {
		task.Prompt = p.continuation()
	} else {
		task.Prompt, task.Images = p.prompt(ctx), p.issue.Images
	}
	p.progress.Earlier = task.History
	return task, nil
}

// putBack applies the patches of the earlier repairs, but for those that the user has.
func (p *repair) putBack(ctx context.Context) error {
	patches := filter(append(slices.Clip(p.issue.Applied), p.issue.Patch), func(patch string) bool { return patch != "" })
	if len(patches) == 0 {
		return nil
	}
	there, err := call[int](ctx, p.Repo, "patch.put_back", params{"patches": patches})
	switch {
	case err != nil:
		return fmt.Errorf("repo: the earlier patch no longer applies, since its files have changed: %w", err)
	case there < 0 || there > len(patches):
		return errors.New("repo: the sandbox miscounts the earlier patches")
	case there > len(p.issue.Applied) && p.issue.Replace:
		return errors.New("repo: the earlier patch is already applied to your working tree, so its branch or pull request cannot be updated: revert the patch, or check out the branch that the run started on")
	case there > 0:
		p.stage("the earlier patch is already applied to your working tree, so the new patch will contain only further changes")
	}
	p.fix.Applied, p.latest.Patch = patches[:there], strings.Join(patches[there:], "")
	return nil
}

func (p *repair) stage(format string, args ...any) {
	if p.issue.OnStage != nil {
		p.issue.OnStage(fmt.Sprintf(format, args...))
	}
}

type askArgs struct {
	Question string `json:"question"`
}

// ask ends the run after the step, not with an error, which the model would read when it goes on.
func (p *repair) ask(_ context.Context, in askArgs) (string, error) {
	if strings.TrimSpace(in.Question) == "" {
		return "", errors.New("the question is empty")
	}
	p.question = joinLines(p.question, strings.TrimSpace(in.Question))
	return "The user will answer in the next message.", nil
}

func (p *repair) afterStep(ctx context.Context, step agent.Step) error {
	if p.issue.OnStep != nil && step.Outcome != agent.OutcomeNoReply {
		p.reportStep(ctx, step)
	}
	if p.question == "" {
		return nil
	}
	p.fix.Explanation = p.question
	return ErrQuestion
}

// reportStep reports the work so far. The patch of the step before stands if none can
// be made now, as when the model has made it too large.
func (p *repair) reportStep(ctx context.Context, step agent.Step) {
	p.progress.Steps = append(p.progress.Steps, step)
	p.progress.Usage = p.progress.Usage.Add(step.Reply.Usage)
	if c, err := p.changes(context.WithoutCancel(ctx)); err == nil {
		p.latest = c
	}
	p.issue.OnStep(Fix{Applied: p.fix.Applied, Patch: p.latest.Patch, Files: p.latest.Files, Run: p.progress})
}

// noChange leaves the model a way out, since it would otherwise make a token edit.
const noChange = "no file is changed, and code in a reply changes none. If you have a fix, make it with a tool and answer again. " +
	"If you cannot fix the issue, or nothing should change, edit nothing: answer again and tell the user why."

// check accepts a patch to which the tests raise no objection. Where the model may
// know better, it is told once, and ends the run by giving the same patch again.
func (p *repair) check(ctx context.Context, answer agent.Value) (agent.Value, error) {
	if p.question != "" {
		return nil, errors.New("your question comes first")
	}
	c, err := p.changes(ctx)
	if err != nil {
		return nil, err
	}
	p.fix.Explanation = explanation(answer)
	standsBy := c.Patch == p.fix.Patch && p.objection.debatable
	p.record(c)
	switch {
	case standsBy:
		return agent.Text(c.Patch), nil
	case c.Patch == "" && p.toldToEdit:
		return answer, nil
	case c.Patch == "":
		p.toldToEdit = true
		return nil, errors.New(joinLines(noChange, c.omissions()))
	}
	if err := p.testPatch(ctx); err != nil {
		return nil, err
	}
	if p.objection.text != "" {
		return nil, errors.New(joinLines(p.objection.text, c.omissions()))
	}
	return agent.Text(p.fix.Patch), nil
}

// collectUnanswered records the patch of a run that ended without an answer. It
// tests it too, if the run did not end because something broke.
func (p *repair) collectUnanswered(ctx context.Context, sound bool) error {
	c, err := p.changes(context.WithoutCancel(ctx))
	if err != nil {
		if p.latest.Patch != "" {
			p.record(p.latest)
		}
		return fmt.Errorf("repo: collecting the patch: %w", err)
	}
	p.record(c)
	if sound && ctx.Err() == nil && p.fix.After == nil {
		return p.testPatch(ctx)
	}
	return nil
}

// record makes c the fix, and forgets what was known of another patch.
func (p *repair) record(c changes) {
	if c.Patch != p.fix.Patch {
		p.forget()
	}
	p.fix.Patch, p.fix.Files, p.fix.Omitted = c.Patch, c.Files, c.Omitted
}

func (p *repair) forget() {
	p.fix.After, p.fix.Proof, p.fix.ChangedTests, p.fix.testFiles, p.objection = nil, nil, nil, nil, objection{}
}
