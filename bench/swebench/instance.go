package swebench

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/mined"
	"github.com/agentsmith/agentsmith/bench/internal/taskset"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/harness"
	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/records"
)

// The shapes of row.
const (
	classicRow = "classic"
	v5Row      = "v5"
	liveRow    = "live"
	minedRow   = "mined"
	taskFile   = "task"
)

// An instance is one task, in whichever shape it came. Its exported fields make
// its hash.
type instance struct {
	Shape                  string
	ID, Repo, Version      string
	Commit, Image          string
	Statement              string
	Gold, TestPatch        string
	FailToPass, PassToPass []string
	Script                 harness.Script // a task file's or a v5 row's
	Commands               []string       // a Live row's
	Parser                 string
	FailOnly               bool
	// Launch marks a Live row as RepoLaunch writes it, which only Live's current
	// harness grades. It may have commands to build and to print the results,
	// and the Python source of its own parser.
	Launch         bool     `json:",omitempty"`
	Rebuild, Print []string `json:",omitempty"`
	ParserCode     string   `json:",omitempty"`
	// Setup and GivesFix are a mined row's: the commands that each of its sandboxes
	// runs first, and whether its statement quotes the fix.
	Setup    []string `json:",omitempty"`
	GivesFix bool     `json:",omitempty"`

	created time.Time
	recipe  harness.Recipe
	// unsupported says why the task cannot be tested. That fails this task when
	// it is asked for, and leaves the rest of the data set usable.
	unsupported error
	options     *Options
	images      *pulledImages     // nil if images are kept
	controls    map[bool]*control // by whether the patch is empty
}

var (
	// An id is owner__name-number, which tells the repository of a task that names none.
	idForm     = regexp.MustCompile(`^(.+?)__(.+)-\d+$`)
	nameForm   = regexp.MustCompile(`^\w[\w.-]*(/[\w.-]*\w)?$`)
	commitForm = regexp.MustCompile(`^[0-9a-fA-F]{7,64}$`)
)

// readInstance leaves any fault in r.
func readInstance(r *records.Record) *instance {
	t := readCandidate(r)
	if t.Shape == minedRow {
		r.Require("test_patch", "FAIL_TO_PASS", "PASS_TO_PASS")
	}
	if t.Shape != taskFile && !t.listed() {
		r.Failf("FAIL_TO_PASS", "is empty, and so is PASS_TO_PASS")
	}
	return t
}

// readCandidate is readInstance for a row whose tests may not be known yet.
func readCandidate(r *records.Record) *instance {
	t := &instance{Shape: shapeOf(r), ID: r.ID("instance_id"), created: taskset.Created(r)}
	r.Require("problem_statement")
	t.Statement, t.Repo, t.Version = r.String("problem_statement"), r.Scalar("repo"), r.Scalar("version")
	t.Commit, t.Image = r.Scalar("base_commit"), cmp.Or(r.Scalar("image"), r.Scalar("docker_image"))
	t.Gold, t.TestPatch, t.Parser = r.String("patch"), r.String("test_patch"), r.Scalar("log_parser")
	t.FailToPass, t.PassToPass = r.Strings("FAIL_TO_PASS"), r.Strings("PASS_TO_PASS")
	if match := idForm.FindStringSubmatch(t.ID); match != nil && t.Repo == "" {
		t.Repo = match[1] + "/" + match[2]
	}
	switch t.Shape {
	case taskFile:
		r.Require("docker_image", "eval_script")
		if hints := strings.TrimSpace(r.String("hints_text")); hints != "" {
			t.Statement += "\n\nHints:\n" + hints
		}
	case v5Row:
		r.Require("eval_script", "FAIL_TO_PASS", "PASS_TO_PASS")
		kind := r.String("eval_type")
		t.FailOnly = kind == "fail_only"
		if !t.FailOnly && kind != "" && kind != "pass_and_fail" {
			r.Failf("eval_type", "must be pass_and_fail or fail_only, found %q", kind)
		}
	case liveRow:
		r.Require("base_commit", "test_patch", "FAIL_TO_PASS", "PASS_TO_PASS")
		t.readLive(r)
	case minedRow:
		t.readMined(r)
	default:
		r.Require("repo", "version", "base_commit", "test_patch", "FAIL_TO_PASS", "PASS_TO_PASS")
	}
	if t.Shape == taskFile || t.Shape == v5Row {
		t.Script = harness.ParseScript(r.String("eval_script"))
		t.Commit, t.TestPatch = cmp.Or(t.Commit, t.Script.Commit()), t.Script.TestPatch()
	}
	t.Image = cmp.Or(t.Image, t.officialImage())
	t.validate(r)
	t.unsupported = t.findRecipe()
	t.controls = map[bool]*control{false: newControl(), true: newControl()}
	return t
}

// shapeOf tells the shapes apart by their fields. A row that fits none is taken
// for the nearest, so that its error names the field that it lacks.
func shapeOf(r *records.Record) string {
	switch {
	case r.Has(mined.VersionField):
		return minedRow
	case r.Has("test_cmds") && !r.Has("eval_script"):
		return liveRow
	case r.Has("eval_script") && r.Has("FAIL_TO_PASS") && !r.Has("docker_image"):
		return v5Row
	case r.Has("eval_script") || !r.Has("FAIL_TO_PASS") && !r.Has("base_commit"):
		return taskFile
	}
	return classicRow
}

// readLive reads the fields that only SWE-bench-Live has.
func (t *instance) readLive(r *records.Record) {
	commands := func(field string) []string { return slices.DeleteFunc(r.Strings(field), blank) }
	t.Commands = commands("test_cmds")
	if len(t.Commands) == 0 {
		r.Failf("test_cmds", "is empty")
	}
	t.Rebuild, t.Print = commands("rebuild_cmds"), commands("print_cmds")
	t.Parser = cmp.Or(t.Parser, r.Scalar("parser"))
	if strings.ContainsAny(t.Parser, "(=\n") { // it is Python, and not a parser's name
		t.Parser, t.ParserCode = "", t.Parser
	}
	t.Launch = len(t.Rebuild)+len(t.Print) > 0 || t.ParserCode != ""
}

// validate refuses what would go wrong in a path, a command or a verdict.
func (t *instance) validate(r *records.Record) {
	if !nameForm.MatchString(t.ID) || strings.Contains(t.ID, "/") {
		r.Failf("instance_id", "must consist of letters, digits, '_', '-' and '.', found %q", t.ID)
	}
	if t.Shape != taskFile && t.Repo != "" && !nameForm.MatchString(t.Repo) {
		r.Failf("repo", "must be owner/name, found %q", t.Repo)
	}
	if t.Commit != "" && !commitForm.MatchString(t.Commit) {
		r.Failf("base_commit", "must be a commit's hash, found %q", t.Commit)
	}
}

// officialImage names the image as the harness does, which spells "__" as "_1776_".
func (t *instance) officialImage() string {
	owner := "swebench"
	if t.Shape == liveRow {
		owner = "starryzhang"
	}
	return owner + "/sweb.eval.x86_64." + strings.ReplaceAll(strings.ToLower(t.ID), "__", "_1776_") + ":latest"
}

// expand fills in the placeholders of an image's or an interpreter's name.
func (t *instance) expand(name string) string {
	return strings.NewReplacer("{id}", t.ID, "{repo}", strings.ReplaceAll(t.Repo, "/", "__"), "{version}", t.Version).Replace(name)
}

// base names the commit that the task starts from.
func (t *instance) base() string { return cmp.Or(t.Commit, "HEAD") }

// listed reports whether the task says which tests count.
func (t *instance) listed() bool { return len(t.FailToPass)+len(t.PassToPass) > 0 }

// image names the image that the task runs in.
func (t *instance) image() string { return cmp.Or(t.expand(t.options.Config.Image), t.Image) }

// Entry implements [taskset.Task].
func (t *instance) Entry() bench.Task {
	entry := bench.Task{ID: t.ID, Group: t.Repo, Created: t.created}
	if t.images != nil {
		entry.Release = func(ctx context.Context) error { return t.images.release(ctx, t.ID, t.image()) }
	}
	return entry
}

// findRecipe sets how the task's repository is tested. Only a classic row needs
// a repository that the harness knows, since the others bring their commands.
func (t *instance) findRecipe() error {
	if t.Shape == minedRow {
		t.recipe = harness.Recipe{Form: testlog.Auto}
		return nil
	}
	var known bool
	t.recipe, known = harness.Lookup(t.Repo, t.Version)
	if !known && t.Shape == classicRow {
		return fmt.Errorf("%s: no test command is known for %s: give the row test_cmds or an eval_script", t.ID, t.Repo)
	}
	if !known || t.Shape == liveRow {
		t.recipe = harness.Recipe{Test: "pytest -rA", Form: testlog.Pytest}
	}
	if t.Parser != "" {
		t.recipe.Form = harness.FormNamed(t.Parser)
	}
	if t.recipe.Form == "" {
		return fmt.Errorf("%s: the log parser %q is not supported; those for Python are", t.ID, t.Parser)
	}
	return nil
}

// script returns the script that runs the hidden tests.
func (t *instance) script() harness.Script {
	switch t.Shape {
	case classicRow:
		return t.recipe.Script(harness.TestFiles(t.TestPatch), true)
	case liveRow:
		return harness.Live(t.Rebuild, t.Commands, t.Print)
	case minedRow:
		return harness.Mined(t.Rebuild, t.Commands, t.Print)
	}
	return t.Script
}

// parser returns the parser of the task's logs.
func (t *instance) parser() testlog.Parser {
	if !t.listed() && t.Shape != minedRow { // there are no lists whose accidents must be matched
		return testlog.Parser{Form: testlog.Exact}
	}
	return testlog.Parser{Form: t.recipe.Form, V5: t.Shape == v5Row, Printed: len(t.Print) > 0}
}
