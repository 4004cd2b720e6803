package repo

import (
	"context"
	_ "embed"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/prompt"
)

var (
	//go:embed instructions.tmpl
	instructions string
	//go:embed issue.tmpl
	issuePrompt string
)

// Instructions returns the text for [agent.Task.Instructions] that tells a
// model how to go about a repair. It names no tool but final_answer, so it
// suits any set of tools.
func (r *Repo) Instructions() string { return r.instructions(false) }

// instructions asks a model whose patch a person will review for a test and a commit message too.
func (r *Repo) instructions(reviewed bool) string {
	return strings.TrimSpace(prompt.Render(instructions, "", params{"Tests": r.hasTests(), "Reviewed": reviewed}))
}

// conventions are what a repository asks of those who change it.
type conventions struct {
	Guides   []struct{ Path, Text string } // the AGENTS.md files that govern the directory
	Others   []string                      // the paths of those in other directories
	Subjects []string                      // of the latest commits
}

// The most bytes that the first message gives to the file list, to the tests' failures and to AGENTS.md.
const (
	maxLayout  = 3000
	maxFailure = 4000
	maxGuides  = 32 << 10
)

// prompt words the issue, with the top of the file list, the conventions and the tests' failures.
func (p *repair) prompt(ctx context.Context) string {
	files, _ := call[string](ctx, p.Repo, "listing.layout", nil) // the model can do without it
	guides, subjects := p.conventions.Guides, p.conventions.Subjects
	for i := range guides {
		guides[i].Text = clip.Middle(guides[i].Text, maxGuides/len(guides))
	}
	data := params{
		"Text": strings.TrimSpace(p.issue.Text), "Hints": p.issue.Hints, "Dir": p.subdir, "Files": clip.Middle(files, maxLayout),
		"HistoryCut": p.historyCut, "Guides": guides, "OtherGuides": clip.Line(clip.List(p.conventions.Others, 20), 2000),
		"Subjects": clip.Middle(joinLines(subjects[:min(len(subjects), 6)]...), 1000),
		"Found":    p.foundTests && p.hasTests(), "Feedback": strings.TrimSpace(p.issue.Feedback),
	}
	if len(p.options.Test) < 500 { // a whole script is not worth its tokens
		data["Test"] = p.options.Test
	}
	if before := p.fix.Before; before != nil {
		data["Before"] = before
		data["Failure"] = clip.Middle(before.Summary, maxFailure)
		data["Missing"] = some(before.Missing)
	}
	return strings.TrimSpace(prompt.Render(issuePrompt, "", data))
}

// continuation words what the user says to an earlier repair, which ran in another copy.
func (p *repair) continuation() string {
	data := params{"Root": p.info.Workspace, "Applied": len(p.fix.Applied) > 0, "Feedback": strings.TrimSpace(p.issue.Feedback)}
	return strings.TrimSpace(prompt.Render(issuePrompt, "continuation", data))
}
