package main

// This file saves each run, and takes one up again.

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/agent/repo/saved"
	"github.com/agentsmith/agentsmith/internal/cachedir"
)

var (
	// forOneRun are the flags that a continued run does not take over.
	forOneRun = strings.Fields("repo issue attach output branch pr continue json strict record replay")
	// maySpill are those whose values can hold a secret. Only their names are saved.
	maySpill = strings.Fields("env mcp-stdio mcp-server mcp-header")
	// ofFiles are those that name a file.
	ofFiles = strings.Fields("prices prompt read mcp-config")
	// Giving one flag of a group replaces all that were saved of it.
	groups = [][]string{
		{"model", "model-name", "provider-url", "fallback", "replay"}, {"test", "no-test"},
		{"executor", "isolation", "image", "runtime"}, {"network", "allow-host"},
	}
)

// recall starts the record of this run, from the run that it continues if there is one.
func (j *job) recall() {
	dir, err := cachedir.Path("repairs")
	j.runs = saved.Dir(dir)
	if err != nil && !j.resume {
		j.cannotSave(err)
	}
	if j.resume {
		j.Fail(err)
		j.Require(j.issueSource == "" && !j.Changed("attach"), "--continue reuses the earlier run's issue: give only feedback, as the argument")
		j.takeUp(j.Args())
	} else {
		j.Require(!saved.IsID(j.Arg(0)), "%s is the ID of a run: add --continue", j.Arg(0))
		j.Require(j.NArg() < 2, "unexpected argument %q", j.Arg(1))
		j.Require(j.issueSource == "" || j.NArg() == 0, "give --issue or the issue's text, not both")
	}
	j.record.Dir, j.record.Flags = place("."), map[string][]string{}
	j.Visit(func(flag *pflag.Flag) {
		if !slices.Contains(forOneRun, flag.Name) {
			j.record.Flags[flag.Name] = toSave(flag)
		}
	})
}

// takeUp loads the run that args name, or else the latest, and sets the flags that it had.
func (j *job) takeUp(args []string) {
	var earlier saved.Run
	var err error
	switch ids := savedIDs(j.runs); {
	case len(args) > 0 && slices.Contains(ids, args[0]):
		earlier, err = j.runs.Load(args[0])
		args = args[1:]
	case len(args) > 0 && resemblesID(args[0], ids):
		err = errNoRun(args[0], ids, j.runs)
	default:
		j.Require(len(args) < 2, "%q is not the ID of a run; put the feedback in quotes", j.Arg(0))
		here := place(".")
		if j.Changed("repo") {
			here = ""
		}
		earlier, err = j.runs.Latest(place(j.repo), here)
	}
	if err != nil {
		j.Fail(err)
		return
	}
	j.record, j.issue = earlier.Continue(strings.Join(args, ""))
	if !j.Changed("repo") {
		j.repo = earlier.Repo
	}
	row("Run", "continuing %s after step %d", earlier.ID, len(j.issue.History))
	given := func(name string) bool {
		inGroup := func(group []string) bool {
			return slices.Contains(group, name) && slices.ContainsFunc(group, j.Changed)
		}
		return j.Changed(name) || slices.ContainsFunc(groups, inGroup) || j.Lookup(name) == nil
	}
	for _, name := range slices.DeleteFunc(slices.Sorted(maps.Keys(earlier.Flags)), given) {
		if len(earlier.Flags[name]) == 0 {
			row("Note", "that run had --%s, which is not saved since it may hold a secret: give it again if it is needed", name)
		}
		for _, value := range earlier.Flags[name] {
			j.Fail(j.Set(name, value))
		}
	}
}

// toSave returns a flag's values in a form that holds in any directory.
func toSave(flag *pflag.Flag) []string {
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = slices.Clone(list.GetSlice())
	}
	for i, value := range values {
		switch {
		case slices.Contains(maySpill, flag.Name), flag.Name == "provider-url" && (forge.Redact(value) != value || strings.Contains(value, "?")):
			return nil
		case slices.Contains(ofFiles, flag.Name), flag.Name == "python" && strings.Contains(value, "/"):
			values[i], _ = filepath.Abs(value) // a link to an interpreter must stay one
		}
	}
	return values
}

func (j *job) saveFix(fix repo.Fix) {
	j.record.Applied, j.record.Patch, j.record.Trajectory = fix.Applied, fix.Patch, fix.Run
	j.save()
}

// save only warns of a full disk. That is no reason to stop, since the patch is printed.
func (j *job) save() {
	if j.runs == "" {
		return
	}
	if err := j.runs.Save(&j.record); err != nil {
		j.cannotSave(err)
	} else {
		j.unsaved = false
	}
}

func (j *job) cannotSave(err error) {
	if !j.unsaved {
		row("Note", "this run cannot be continued: %v", err)
	}
	j.unsaved = true
}
