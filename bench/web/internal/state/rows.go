package state

// These types are the stored format. A field may be added, but never renamed or given another meaning.

import (
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/provider"
)

// A Repo is an imported repository.
type Repo struct {
	ID   int64  `json:"-"`
	Name string `json:"name"`
	// Source is the user's folder or, if Cloned is set, a git URL without its login.
	Source string `json:"source"`
	Cloned bool   `json:"cloned,omitempty"`
	// Ready reports that its files are there, and Fetching that it is being cloned or updated.
	Ready    bool `json:"ready,omitempty"`
	Fetching bool `json:"fetching,omitempty"`
	// Problem and Notes tell how the last fetch went.
	Problem string   `json:"problem,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Tests   Tests    `json:"tests"`
}

// Tests say how a repository is tested. With the zero value its usual command is looked for.
type Tests struct {
	Command string   `json:"command,omitempty"`
	Seconds int      `json:"seconds,omitempty"`
	Include []string `json:"include,omitempty"`
}

// A Status says where a job or a round stands.
type Status string

// The first three come before a result. From Accepted to Failed they are those of repo.StatusOf.
const (
	Located Status = "located" // it has suspects, and no round
	Queued  Status = "queued"
	Running Status = "running"

	Accepted     Status = "accepted" // for a project, its own tests pass
	Declined     Status = "declined"
	Question     Status = "question"
	TestsChanged Status = "tests_changed"
	TestsFail    Status = "tests_fail"
	Stopped      Status = "stopped" // by a limit, or the model got stuck
	Failed       Status = "error"

	Canceled    Status = "canceled"    // by the user
	Capped      Status = "capped"      // by the daily cap
	Interrupted Status = "interrupted" // by the end of the server
)

// Active reports whether there is work to come.
func (s Status) Active() bool { return s == Queued || s == Running }

// Finished reports whether the model stands by a patch.
func (s Status) Finished() bool { return s == Accepted || s == TestsChanged || s == TestsFail }

// A Job is the repair of an issue, or a project. It holds only what a list shows or
// what changes; the rest is in its [Task], its rounds and its events.
type Job struct {
	ID       int64     `json:"-"`
	Repo     int64     `json:"repo,omitempty"` // 0 for a project
	RepoName string    `json:"repo_name,omitempty"`
	Title    string    `json:"title"`
	Created  time.Time `json:"created"`

	// Status, Proven and Model are the latest round's.
	Status Status `json:"status"`
	Proven bool   `json:"proven,omitempty"`
	Model  string `json:"model,omitempty"`
	// Rounds, Events and Steps count those, and Usage sums all requests.
	Rounds int            `json:"rounds,omitempty"`
	Events int            `json:"events,omitempty"`
	Steps  int            `json:"steps,omitempty"`
	Usage  provider.Usage `json:"usage,omitzero"`
	// Origin is set if some reply came from no live model.
	Origin provider.Origin `json:"origin,omitempty"`
	// Worked is the latest round that has a result to review, or 0.
	Worked int `json:"worked,omitempty"`
	// Scratch names the folder in the temporary directory that holds a running job's copies.
	Scratch string `json:"scratch,omitempty"`

	// Branch is the latest that was made, and Pushed has the commits that were made for
	// the pull request, whether or not they got there.
	Branch      *Delivery          `json:"branch,omitempty"`
	Pushed      []Delivery         `json:"pushed,omitempty"`
	PullRequest *forge.PullRequest `json:"pull_request,omitempty"`
	// Proposed is the round whose patch the pull request has, if that is known.
	Proposed int `json:"proposed,omitempty"`
}

// IsProject reports whether the job writes a project.
func (j Job) IsProject() bool { return j.Repo == 0 }

// A Delivery is a round's patch as a commit.
type Delivery struct {
	Round  int    `json:"round"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Base is the commit that the patch was made on, and Applied counts the earlier patches that this had.
	Base    string `json:"base"`
	Applied int    `json:"applied,omitempty"`
}

// A Task is what a job was given: an issue with its suspects, or a specification.
type Task struct {
	Text  string        `json:"text"`
	URL   string        `json:"url,omitempty"`
	Notes []string      `json:"notes,omitempty"`
	Files []locate.File `json:"files,omitempty"`
	// Suspects hold their code as it was, since the repository moves on.
	Suspects []Suspect `json:"suspects,omitempty"`
}

// A Suspect is a definition that an issue may be about.
type Suspect struct {
	locate.Hit
	Code string `json:"code"` // from StartLine on; a long one is cut
}

// A Request is what a user asks of a round. Limits that are zero are the defaults.
type Request struct {
	Model    string  `json:"model"`
	Dollars  float64 `json:"dollars,omitempty"`
	Steps    int     `json:"steps,omitempty"`
	Minutes  float64 `json:"minutes,omitempty"`
	Feedback string  `json:"feedback,omitempty"`
}

// A Round is one run of the model on a job. It begins with the work of the round before,
// which stays as it was.
type Round struct {
	Number  int     `json:"number"`
	Request Request `json:"request"`

	Status Status `json:"status"`
	// Verdict says in a sentence how it ended, and Problem what broke.
	Verdict string         `json:"verdict,omitempty"`
	Problem string         `json:"problem,omitempty"`
	Steps   int            `json:"steps,omitempty"`
	Usage   provider.Usage `json:"usage,omitzero"`
	// Unfinished is the step whose code is running. Its reply has been paid for.
	Unfinished *agent.Step `json:"unfinished,omitempty"`

	Work
	Review Review `json:"review,omitzero"`
}

// Work is what a round has made, and the next begins with.
type Work struct {
	// Patch and Applied are a repair's, as in repo.Fix.
	Patch   string   `json:"patch,omitempty"`
	Applied []string `json:"applied,omitempty"`
	// These are a project's, as in project.Result.
	Project   project.Files `json:"project,omitempty"`
	Dropped   []string      `json:"dropped,omitempty"`
	Rewritten []string      `json:"rewritten,omitempty"`
}

// HasWork reports whether there is a patch or a project.
func (w Work) HasWork() bool { return w.Patch != "" || w.Project != nil }

// A Review is what a person needs to judge a round's work, and to hand it over.
type Review struct {
	// These are the model's own words, as in repo.Fix. Message is a commit's.
	Explanation string `json:"explanation,omitempty"`
	Subject     string `json:"subject,omitempty"`
	Cause       string `json:"cause,omitempty"`
	Change      string `json:"change,omitempty"`
	Message     string `json:"message,omitempty"`

	Command  string    `json:"command,omitempty"`
	Proven   bool      `json:"proven,omitempty"`
	Evidence []string  `json:"evidence,omitempty"`
	Cautions []string  `json:"cautions,omitempty"`
	Tests    []TestRun `json:"tests,omitempty"`
	// Base is the commit that the patch can go on, or else NoBase says why there is none.
	Base   string `json:"base,omitempty"`
	NoBase string `json:"no_base,omitempty"`
}

// A TestRun is one run of tests.
type TestRun struct {
	Label  string `json:"label"`
	Passed bool   `json:"passed"`
	Log    string `json:"log,omitempty"` // its middle may be cut
	// Expected reports a failure on the old code, which shows the fault.
	Expected bool `json:"expected,omitempty"`
}

// An Event is something that has happened in a job. Its Kind says which fields are set.
type Event struct {
	Number int  `json:"-"` // from 1, through all rounds
	Kind   Kind `json:"kind"`
	Round  int  `json:"round"`

	Text    string      `json:"text,omitempty"`
	Status  Status      `json:"status,omitempty"`
	Request *Request    `json:"request,omitempty"`
	Step    *agent.Step `json:"step,omitempty"`
	Test    *TestRun    `json:"test,omitempty"`
	// Files are those that a step of a project has written.
	Files project.Files `json:"files,omitempty"`
}

// A Kind says what an [Event] reports.
type Kind string

// The kinds of events, and their fields.
const (
	KindBegin Kind = "begin" // Request
	KindNote  Kind = "note"  // Text
	KindTest  Kind = "test"  // Test
	KindStep  Kind = "step"  // Step, and for a project Files and Test
	KindCut   Kind = "cut"   // Step, whose code the server's end has cut short
	KindEnd   Kind = "end"   // Status and Text
)

// Spending is what requests have cost.
type Spending struct {
	Dollars float64
	// Unpriced counts the requests whose cost is unknown.
	Unpriced int
}
