package bench

import (
	"context"
	"errors"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A Suite is a set of tasks and the way to grade them.
// Implementations are safe for concurrent use.
type Suite interface {
	// List describes the suite and its tasks.
	List(context.Context, Query) (Listing, error)
	// Prepare sets one task up for a scaffold.
	Prepare(context.Context, Setup) (Problem, error)
	// Grade judges a solution on all tests, in a fresh sandbox unless the problem
	// asked for its [Problem.FinalState]. An error means that no verdict could be reached.
	Grade(context.Context, Submission) (Verdict, error)
}

// A Query asks for a suite's listing. It has no fields yet.
type Query struct{}

// A Listing describes a suite. Name, Variant and Version are part of the identity
// of its results, and so is each task's Hash, or DataHash for a task without one.
type Listing struct {
	Name string
	// Variant names the data set and split, such as "sanitized/test".
	Variant string
	// Version changes when the suite's prompts, tools or grading do. If only the
	// grading does, add "+1" to it, and then "+2": stored solutions are then graded
	// again, and not paid for again.
	Version string
	// DataHash identifies the content of all the tasks.
	DataHash string
	Tasks    []Task
	// Limits apply where an experiment's settings leave a field zero.
	Limits agent.Limits
	// Labels record the suite's own options that shape a result, such as its image.
	// They join [Settings.Labels], which win where both have a name.
	Labels map[string]string
	// Scored reports that its problems have a [Problem.Score].
	Scored bool
	// Private names the files and folders of the host that hold the tasks' answers.
	// An attempt whose sandbox could read one is an error, and calls no model.
	Private []string
}

// A Task is one entry of a listing.
type Task struct {
	ID string
	// Hash identifies the task's content.
	Hash string
	// Group is what reports split by: a repository or a tier.
	Group string
	// Created, if it is known, is when the task came to be. Reports can split by it,
	// since a model may have been trained on older tasks.
	Created time.Time
	// Release, if set, frees what the task's jobs share, such as an image. It
	// is called when the last of them has ended.
	Release func(context.Context) error
}

func (t Task) id() string { return t.ID }

// Setup names the task to prepare.
type Setup struct {
	TaskID string
	// Without names the tools that will be left out; see [Settings.Without].
	Without []string
	// Sandbox, if set, is a fork of the one in an earlier problem for this task. The suite may
	// make it the new problem's, in place of opening one. If it does not, the caller closes it.
	Sandbox sandbox.Sandbox
}

// A Problem is a task made ready for one attempt. Only Statement is required.
type Problem struct {
	// Statement is the task as a user would put it.
	Statement string
	// Images are shown with it. Like it, they belong in the task's hash.
	Images []provider.Image
	// Instructions tell an agent how to work and what to answer. They name no
	// tool but final_answer, since any may be left out.
	Instructions string
	// Example is the agent's [agent.Task.Example].
	Example string
	// Reminder follows the statement in [CodeAct], to say which calls come next.
	// A small model heeds little that stands in the system prompt alone.
	Reminder string
	// Language is that of a solution, as on a code fence: "python" or "diff".
	Language string
	Sandbox  sandbox.Sandbox
	Tools    []agent.Tool
	// Check is the agent's [agent.Task.Check]. The text of the answer that it
	// accepts is the solution.
	Check func(context.Context, agent.Value) (agent.Value, error)
	// Salvage returns the best solution so far of a run without an answer.
	Salvage func(context.Context, agent.Result) (string, error)
	// Score returns the share, from 0 to 1, of the tests that the agent may see which a
	// solution passes. [BestOf] chooses by it, so no hidden test may have a part in it.
	Score func(ctx context.Context, solution string) (float64, error)
	// Reference is the suite's own solution, for the control. It is never
	// shown to a model.
	Reference string
	// RunReference, if set, is called by the control first, for a solution that is work
	// in Sandbox. It returns [ErrNoReference] if the task comes without a solution.
	RunReference func(context.Context) error
	// FinalState asks that Grade be given Sandbox as the attempt left it. Such an
	// attempt cannot be graded again later, so after an error it is made anew.
	FinalState bool
	// Limits are the task's own. They apply where the job's leave a field zero.
	Limits agent.Limits
	// Data is for scaffolds that know this suite.
	Data any
	// Close is called after the attempt. It must close Sandbox too.
	Close func() error
}

// ErrNoReference reports a task without a solution of its own. The control
// [Reference] skips it.
var ErrNoReference = errors.New("the task has no reference solution")

// A Submission is a solution to grade.
type Submission struct {
	TaskID   string
	Solution string
	// Sandbox is that of a problem which asked for its [Problem.FinalState]. It is nil
	// for work that was done elsewhere. Grade does not close it.
	Sandbox sandbox.Sandbox
}

// A Verdict is a grader's judgement.
type Verdict struct {
	Status Status `json:"status"`
	// Reason says in a line why the status is not resolved.
	Reason string `json:"reason,omitempty"`
	// Kind sorts failures for counting, such as "timeout" or "patch_failed".
	Kind string `json:"kind,omitempty"`
	// Rules names the grading rules, where a suite has several.
	Rules string `json:"rules,omitempty"`
	// Judge names the model whose opinion the verdict is, if no test decided it.
	Judge string `json:"judge,omitempty"`
	// Flags are reasons for doubt that leave the status as it is.
	Flags []string `json:"flags,omitempty"`
	Tests []Test   `json:"tests,omitempty"`
	// Metrics are further measures, which reports average. NaN and infinities
	// are dropped.
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Log is the grader's output, shortened.
	Log string `json:"log,omitempty"`
}

// A Test is the outcome of one test of a verdict.
type Test struct {
	Name string `json:"name"`
	// Group is the list that the test is on, such as "FAIL_TO_PASS".
	Group  string `json:"group,omitempty"`
	Passed bool   `json:"passed"`
	// Seen reports that the agent could see or run this test.
	Seen bool `json:"seen,omitempty"`
}

// A Status is the verdict on one task.
type Status string

// The statuses of a task.
const (
	Resolved Status = "resolved"
	Failed   Status = "failed"
	Error    Status = "error"   // a provider, sandbox or environment broke; it can be rerun
	Skipped  Status = "skipped" // there was nothing to grade it with
)

// Finished reports whether a job with this status needs no rerun.
func (s Status) Finished() bool { return s != "" && s != Error }

// KindUngraded is the [Verdict.Kind] of an [Error] whose solution is in hand.
// A rerun grades it again and calls no model.
const KindUngraded = "ungraded"
