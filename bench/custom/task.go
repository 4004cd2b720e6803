package custom

import (
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/internal/records"
)

// maxCheckTime bounds the check_timeout of a row.
const maxCheckTime = 24 * time.Hour

// A task is one row. Its exported fields make its hash.
type task struct {
	ID, Prompt       string
	Group            string       `json:",omitempty"`
	Files            []file       `json:",omitempty"`
	Expected         *expectation `json:",omitempty"`
	Check            string       `json:",omitempty"`
	CheckFiles       []file       `json:",omitempty"`
	CheckSeconds     float64      `json:",omitempty"`
	Rubric           string       `json:",omitempty"`
	Reference        string       `json:",omitempty"`
	ReferenceCommand string       `json:",omitempty"`

	created time.Time
}

func (t task) Entry() bench.Task { return bench.Task{ID: t.ID, Group: t.Group, Created: t.created} }

// readTask leaves its faults in row.
func readTask(row *records.Record, dir *folder) task {
	row.Require("id", "prompt")
	t := task{
		ID: row.ID("id"), Prompt: row.Scalar("prompt"), Group: row.Scalar("group"), created: taskset.Created(row),
		Check: row.Scalar("check"), Rubric: row.Scalar("rubric"), Reference: text(row, "reference"), ReferenceCommand: row.Scalar("reference_command"),
		Files: dir.files(row, "files"), CheckFiles: dir.files(row, "check_files"), Expected: readExpectation(row),
	}
	if row.Has("created_at") && t.created.IsZero() {
		row.Failf("created_at", "must be a date such as 2026-03-31")
	}
	row.Decode("check_timeout", &t.CheckSeconds, "a number of seconds")
	if row.Has("check_timeout") && (t.CheckSeconds <= 0 || t.CheckSeconds > maxCheckTime.Seconds()) {
		row.Failf("check_timeout", "must be above 0 and at most %g seconds", maxCheckTime.Seconds())
	}
	graders := lo.Compact([]string{lo.Ternary(t.Expected != nil, "expected", ""), lo.Ternary(t.Check != "", "check", ""), lo.Ternary(t.Rubric != "", "rubric", "")})
	if len(graders) == 0 {
		row.RequireColumn("expected", "check", "rubric")
		row.Failf("expected", `is missing, and so are "check" and "rubric": a task needs one of them`)
	} else if len(graders) > 1 {
		row.Failf(graders[1], "stands beside %q: a task is graded in one way", graders[0])
	}
	for _, field := range [][2]string{
		{"match", "expected"}, {"tolerance", "expected"}, {"check_files", "check"}, {"check_timeout", "check"}, {"reference_command", "check"},
	} {
		if !lo.Contains([]string{"", "[]", "{}"}, text(row, field[0])) && !lo.Contains(graders, field[1]) {
			row.Failf(field[0], "has no effect without %q", field[1])
		}
	}
	for _, hidden := range t.CheckFiles {
		shown, found := lo.Find(t.Files, func(f file) bool { return f.source != "" && strings.HasPrefix(hidden.source, f.source+"/") })
		if found && !lo.ContainsBy(t.Files, func(f file) bool { return f.source == hidden.source }) {
			row.Failf("check_files", `names %s, which the agent would see in %s: move it out, or name it in "files" too if it may be seen`, hidden.source, shown.source)
		}
	}
	if t.Expected != nil && t.Reference == "" && t.Expected.Match != matchPattern {
		t.Reference = t.Expected.Value
	}
	return t
}

// statement returns the prompt, with the files that the agent is given.
func (t task) statement() string {
	if len(t.Files) == 0 {
		return t.Prompt
	}
	names := lo.Map(t.Files, func(f file, _ int) string { return lo.Ternary(f.Name == ".", "the task's files", f.Name) })
	return t.Prompt + "\n\nIn the working directory: " + strings.Join(lo.Uniq(names), ", ")
}

// instructions say what kind of answer is wanted.
func (t task) instructions() string {
	switch {
	case t.Check != "":
		return "Do what the task asks, and leave any files in the working directory. Then call final_answer with the answer if the task asks for one, and otherwise with a few words on what you did."
	case t.Rubric != "":
		return "Pass your whole answer to final_answer, as text. Nothing else is read."
	case t.Expected.Match == matchNumber:
		return "Pass the number alone to final_answer, without units or words."
	}
	return "Pass the answer alone to final_answer, without further words."
}
