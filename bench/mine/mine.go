package mine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Options say what to mine and how it is tested. Repo and Output are required, and
// Test and Opener unless Untested is set.
type Options struct {
	// Repo is the top directory of a git clone, which may be bare. The history is that of its HEAD.
	Repo string
	// Test is the shell command that runs the tests from that directory. If it starts a
	// known test runner, the options that make the runner name each test are added.
	Test string
	// JUnit, if set, is a path or a glob of the reports that Test writes, from the same
	// directory. A * in it matches slashes too. It is known for Maven and Gradle.
	JUnit string
	// Setup, if set, is a shell command that each sandbox runs first. The rows keep it.
	Setup string
	// Output is the file of tasks, which is added to. The commits that their tests have ruled
	// out are listed under the same name plus ".rejected". Remove that file to test them again.
	Output string

	// Untested runs nothing, and keeps each commit whose message says that it is a fix. Such
	// tasks have no lists of tests, and so serve package locbench alone.
	Untested bool

	// Since, if set, leaves out the commits that were written before it.
	Since time.Time
	// Limit, if set, ends the run when Output holds so many tasks of the repository.
	Limit int
	// Workers is how many commits are tested at once. It defaults to 1, and does not change the result.
	Workers int

	// Opener and Config are as in [swebench.Options].
	Opener sandbox.Opener
	Config sandbox.Config
	// TestTimeout bounds one run of the tests. It defaults to ten times what those of HEAD
	// take, from 2 to 30 minutes, since the very fault that a commit mends may be a hang.
	TestTimeout time.Duration

	// NoIssues asks no forge, so that every statement is a commit's message.
	NoIssues bool
	// Getenv gives the forges' tokens and URLs, as in [forge.Config].
	Getenv func(name string) string

	// OnCommit, if set, is called for each commit in turn, once its outcome is saved,
	// and Notify with each sentence for the user. The calls come one at a time.
	OnCommit func(Outcome, Summary)
	Notify   func(note string)
}

// An Outcome is what became of one commit.
type Outcome struct {
	Commit, Subject string
	// Reason is empty if the commit is a task, and Detail may say more.
	Reason Reason
	Detail string
	// Tested reports that this run has run the commit's tests or, under Untested, made it a task.
	Tested bool
}

// A Summary counts the commits that have been looked at, by this run or an earlier one.
type Summary struct {
	// Commits is how many there are to look at, and Done how many have an outcome.
	Commits, Done int
	// Tasks counts the repository's rows in the output, and Added those of this run.
	Tasks, Added int
	// FromIssues counts the tasks whose statement is an issue, and Flags those with each flag.
	FromIssues int
	Flags      map[string]int
	Rejected   map[Reason]int
}

// A miner is one run.
type miner struct {
	Options
	history  *history
	forge    *forge.Client // nil if none is to be asked
	template row           // what all rows share
	output   *output
	summary  Summary
}

// Run mines a repository. It can be ended at any time, and run again to go on: no
// commit is tested twice under the same options. The summary is valid even with an error.
func Run(ctx context.Context, o Options) (Summary, error) {
	m := &miner{Options: o, summary: Summary{Flags: map[string]int{}, Rejected: map[Reason]int{}}}
	defer m.close()
	if err := m.open(ctx); err != nil {
		return m.summary, err
	}
	err := m.mine(ctx)
	if m.summary.Rejected[Incomplete] > 0 {
		m.Notify("The clone lacks files of some commits, as one made with a filter does, and mining fetches nothing. Mine a full clone to have those too.")
	}
	return m.summary, err
}

func (o *Options) check() error {
	switch {
	case o.Untested && o.Test+o.JUnit+o.Setup != "":
		return errors.New("the option Untested goes with none of Test, JUnit and Setup")
	case o.Repo == "" || o.Output == "" || !o.Untested && (strings.TrimSpace(o.Test) == "" || o.Opener == nil):
		return errors.New("mining needs the options Repo, Test, Output and Opener")
	case o.Limit < 0 || o.Workers < 0 || o.TestTimeout < 0:
		return errors.New("the options Limit, Workers and TestTimeout must not be negative")
	}
	o.Workers = cmp.Or(o.Workers, 1)
	if o.OnCommit == nil {
		o.OnCommit = func(Outcome, Summary) {}
	}
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
	return nil
}

// open reads all that a run starts from, and runs none of the repository's code.
func (m *miner) open(ctx context.Context) (err error) {
	if err := m.check(); err != nil {
		return err
	}
	m.history, err = readHistory(ctx, m.Repo, m.Since)
	if err != nil {
		return err
	}
	if m.history.shallow {
		m.Notify("The clone is shallow, so its history is cut short. Fetch the rest with: git fetch --unshallow")
	}
	client, err := forge.New(ctx, forge.Config{Repo: m.history.dir, Getenv: m.Getenv, Notify: m.Notify})
	if err != nil {
		return err
	}
	if !m.NoIssues {
		m.forge = client
	}
	m.template, err = newTemplate(repoName(client.Name(), m.history.dir), m.Options, m.history.scripts(ctx))
	if err != nil {
		return err
	}
	c := m.Config // under other settings a rejected commit may do
	settings := records.Hash([]any{m.template, m.TestTimeout, c.Image, c.Python, c.Packages, c.Env, c.Read, c.Network, c.AllowHosts, c.Limits})
	m.output, err = openOutput(m.Output, settings)
	if err != nil {
		return err
	}
	m.summary.Commits = len(m.history.commits)
	for _, r := range m.output.rows {
		if r.Repo == m.template.Repo || m.history.has(r.FixCommit) {
			m.summary.count(r)
		}
	}
	return nil
}

func (m *miner) close() {
	if m.history != nil {
		m.history.close()
	}
	if m.output != nil {
		m.output.close()
	}
}

func (s *Summary) count(r row) {
	s.Tasks++
	if r.StatementSource == fromIssue {
		s.FromIssues++
	}
	for _, flag := range r.Flags {
		s.Flags[flag]++
	}
}

// A job is a commit on its way to an outcome.
type job struct {
	Outcome
	change change
	row    row
	err    error
	done   chan struct{} // closed when its tests have ended; nil if it needs none
}

// mine keeps up to Workers commits under test, and saves the outcomes in the
// history's order, so that a limit gives the same tasks however many there are.
func (m *miner) mine(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	tryHead := sync.OnceValue(func() error { return m.tryHead(ctx) })

	var queue []*job
	testing := 0
	for left := m.history.commits; len(left)+len(queue) > 0 && (m.Limit == 0 || m.summary.Tasks < m.Limit); {
		wanted := m.Limit == 0 || m.summary.Tasks+testing < m.Limit
		if len(left) == 0 || len(queue) > 0 && (queue[0].done == nil || testing == m.Workers || !wanted) {
			j := queue[0]
			queue = queue[1:]
			if j.done != nil {
				<-j.done
				testing--
			}
			if err := m.save(ctx, j); err != nil {
				return fmt.Errorf("commit %.12s: %w", j.Commit, err)
			}
			continue
		}
		j, err := m.plan(ctx, left[0])
		if err != nil {
			return fmt.Errorf("commit %.12s: %w", left[0].id, err)
		}
		left, queue = left[1:], append(queue, j)
		if !j.Tested || m.Untested {
			continue
		}
		if err := tryHead(); err != nil {
			return err
		}
		j.done = make(chan struct{})
		testing++
		running.Go(func() {
			defer close(j.done)
			j.err = m.validate(ctx, j)
		})
	}
	return nil
}

// plan settles a commit's outcome if that needs no tests, and else sets Tested.
func (m *miner) plan(ctx context.Context, c *commit) (*job, error) {
	j := &job{Outcome: Outcome{Commit: c.id, Subject: c.subject()}}
	if m.output.has(c.id) {
		return j, nil
	}
	if m.Untested && !isFix(c) {
		j.Reason = NoFix
		return j, nil
	}
	var err error
	j.change, j.Reason, err = m.history.changeOf(ctx, c)
	// A change that reads well is checked too, since its checkout needs all the other files.
	if (err != nil || j.Reason == "") && m.history.incomplete(ctx, c) {
		j.Reason = Incomplete
		return j, nil
	}
	if err != nil || j.Reason != "" {
		return j, err
	}
	if earlier, ok := m.output.rejected[c.id]; ok {
		j.Reason, j.Detail = earlier.Reason, earlier.Detail
	} else if m.output.hasFix(j.change.patch) {
		j.Reason = Duplicate
	} else {
		j.row, j.Tested = m.template.of(c, j.change), true
	}
	return j, nil
}

// save writes what a job's tests have shown, and reports its outcome.
func (m *miner) save(ctx context.Context, j *job) error {
	if j.Tested && j.Reason == "" && m.output.hasFix(j.row.Patch) { // its twin was under test at the same time
		j.Reason = Duplicate
	}
	switch {
	case j.err != nil:
		return j.err
	case !j.Tested, j.Reason == Duplicate:
	case j.Reason != "":
		if err := m.output.reject(j.Outcome); err != nil {
			return err
		}
	default:
		if err := m.addStatement(ctx, &j.row, j.change.messages); err != nil {
			return err
		}
		if err := m.output.add(j.row); err != nil {
			return err
		}
		m.summary.count(j.row)
		m.summary.Added++
		if !m.Untested {
			j.Detail = fmt.Sprintf("%d to pass, %d to keep", len(j.row.FailToPass), len(j.row.PassToPass))
		}
	}
	m.summary.Done++
	if j.Reason != "" {
		m.summary.Rejected[j.Reason]++
	}
	m.OnCommit(j.Outcome, m.summary)
	return nil
}

// runTests runs a row's tests as the grader will.
func (m *miner) runTests(ctx context.Context, r row, patch string) (swebench.TestRun, error) {
	options := swebench.Options{Opener: m.Opener, Config: m.Config, Repos: m.history.dir, TestTimeout: m.TestTimeout}
	return swebench.RunTests(ctx, r.line(), patch, options)
}
