package main

// This file gets the issue and the repository from wherever they were given.

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

const maxIssue = 1 << 20

// fetch gets the issue and the repository, and sees that a pull request can be made.
func (j *job) fetch(ctx context.Context) {
	if given := strings.TrimSpace(j.issueSource + j.Arg(0)); !j.resume && forge.IsIssueURL(given) {
		j.record.IssueURL = given
	} else if !j.resume {
		j.issue.Text = j.readIssue(ctx)
	}
	if j.record.IssueURL != "" && !j.Changed("repo") && !j.resume && !mayBeHere(ctx, j.record.IssueURL) {
		j.repo = ""
	}
	remote := j.repo == "" && j.record.IssueURL != "" || forge.IsGitURL(j.repo)
	j.Require(!remote || j.branch == "" || j.pullRequest, "--branch would be lost with the clone: add --pr, or clone the repository yourself")
	if remote || j.pullRequest || j.issue.Text == "" {
		config := forge.Config{Repo: j.repo, Issue: j.record.IssueURL, Notify: func(note string) { row("Note", "%s", note) }}
		config.PullRequest = j.pullRequest || len(j.record.Pushed) > 0 // the user has trusted that forge with the token
		j.forge = cli.Get(j.Program, func() (*forge.Client, error) { return forge.New(ctx, config) })
	}
	if j.issue.Text == "" {
		j.Do(func() error { return j.download(ctx) })
	}
	j.dir, j.record.Repo, j.record.Issue = j.repo, place(j.repo), j.issue.Text
	if remote {
		j.Do(func() error { return j.clone(ctx) })
	}
	j.record.Start, _ = hostgit.Git{Dir: j.dir}.Line(ctx, "rev-parse", "--verify", "--quiet", "HEAD") // there may be no commit yet
	if slices.Contains(j.record.Pushed, j.record.Start) && j.pullRequest {
		j.Fail(errors.New("the pull request's own branch is checked out, so the tests cannot be run without its patch: check out the base branch"))
	}
	if j.pullRequest {
		work := forge.Work{Dir: j.dir, Start: j.record.Start, Text: j.issue.Text, Branch: j.branch}
		j.target = cli.Get(j.Program, func() (*forge.Target, error) { return j.forge.Prepare(ctx, work) })
	}
}

// mayBeHere reports whether the working directory can be the repository of an issue. A
// fork has another owner, but mostly the same name.
func mayBeHere(ctx context.Context, issueURL string) bool {
	remotes, err := hostgit.Git{}.Line(ctx, "remote", "--verbose")
	home, _, _ := strings.Cut(issueURL, "/issues/")
	named := regexp.MustCompile(`(?i)[/:]` + regexp.QuoteMeta(strings.ToValidUTF8(path.Base(home), "")) + `(\.git)?/? `)
	return err == nil && (remotes == "" || named.MatchString(remotes))
}

// place names a repository in a way that holds in any directory, and gives away no password.
func place(repo string) string {
	if repo == "" || forge.IsGitURL(repo) {
		return forge.Redact(repo)
	}
	return hostfs.Resolve(repo)
}

// readIssue reads the issue from wherever it was given: with --issue, as the
// argument or in a pipe. Either of the first two may be a file or the text.
func (j *job) readIssue(ctx context.Context) string {
	flag := j.issueSource
	given := flag + j.Arg(0)
	if given == "" && !show.IsTerminal(os.Stdin) {
		given = "-"
	}
	info, err := os.Stat(given)
	isFile := given == "-" || err == nil && !info.IsDir()
	// After --issue, what is no sentence is the name of a file that is missing.
	isSentence := strings.ContainsAny(flag, " \n") && !slices.Contains([]string{".md", ".txt"}, filepath.Ext(flag))
	text := given
	if isFile || flag != "" && !isSentence {
		text = cli.Get(j.Program, func() (string, error) { return textfile.ReadDocument(ctx, given, os.Stdin, maxIssue) })
	}
	j.Require(strings.TrimSpace(text) != "", "the issue is empty: give --issue FILE or URL, its text as an argument, or pipe it in")
	return text
}

func (j *job) download(ctx context.Context) error {
	j.showStage("reading the issue")
	issue, err := j.forge.Issue(ctx)
	if err != nil {
		return err
	}
	j.issue.Text, j.record.IssueURL = issue.Text, issue.URL
	row("Issue", "#%d %s", issue.Number, issue.Title)
	if issue.Closed {
		row("Note", "the issue is closed")
	}
	return nil
}

// A temporary is a folder that is removed when it is closed.
type temporary string

func (dir temporary) Close() error { return hostfs.RemoveAll(string(dir)) }

// clone makes a clone that lasts until the program's end. A continued run gets the commit that it had.
func (j *job) clone(ctx context.Context) error {
	j.showStage("cloning the repository")
	parent := cli.Open(j.Program, func() (temporary, error) {
		dir, err := os.MkdirTemp("", "clone")
		return temporary(dir), err
	})
	if err := j.Check(); err != nil {
		return err
	}
	j.dir = filepath.Join(string(parent), "repo")
	if err := j.forge.Clone(ctx, j.dir); err != nil || j.record.Start == "" {
		return err
	}
	if _, err := (hostgit.Git{Dir: j.dir}).Run(ctx, "", "reset", "--quiet", "--hard", j.record.Start, "--"); err != nil {
		row("Note", "the repository no longer has the commit %.12s, so the run continues from the latest commit", j.record.Start)
	}
	return nil
}
