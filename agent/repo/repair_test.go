package repo_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
)

var calc = files{
	"calc.py": "def add(a, b):\n    return a - b\n",
	"test_calc.py": "import unittest, calc\nclass T(unittest.TestCase):\n" +
		"    def test_add(self): self.assertEqual(calc.add(2, 3), 5)\n",
}

const mend = `edit_file("calc.py", "a - b", "a + b")`

var unittest = repo.Options{Test: "python3 -m unittest"}

func TestRepair(t *testing.T) {
	each(t, calc, unittest, func(t *testing.T, w *fixture) {
		model := script(`final_answer("Nothing to do.")`,
			`edit_file("calc.py", "a - b", "a * b"); final_answer("Done.")`,
			`edit_file("calc.py", "a * b", "a + b"); print(extra()); final_answer("Make add add\n\nCause: It subtracted.")`)
		extra := agent.NewTool("extra", "", func(context.Context, struct{}) (string, error) { return "", nil })
		issue := repo.Issue{Text: "# add is {{wrong}}\nIt gives -1.", Hints: "Suspect: calc.py", Instructions: "Be brief."}
		fix, err := w.Repair(t.Context(), agent.Runner{Provider: model, Tools: []agent.Tool{extra}}, issue)
		testenv.Check(t, err)
		if fix.Before.Passed || !fix.After.Passed || len(fix.Files) != 1 {
			t.Errorf("got %+v", fix)
		}
		contains(t, fix.Patch, "+    return a + b")
		equal(t, fix.Message(issue), "Make add add\n\nIt subtracted.\n")
		sent := model.Requests()[2].Messages
		contains(t, sent[0].Text, "Be brief.", "- extra(")
		contains(t, sent[1].Text, "It gives -1.", "test_calc.py", "Suspect: calc.py", "-1 != 5")
		contains(t, sent[3].Text, "no file is changed")
		contains(t, sent[5].Text, "not accepted", "6 != 5")
	})
}

func TestRepairSpendsNothingOnTestsThatCannotRun(t *testing.T) {
	for _, command := range []string{"no-such-runner", "python3 -m no_such_runner"} {
		model := script()
		w := open(t, local(t), testrepo.New(t, calc), repo.Options{Test: command})
		_, err := w.Repair(t.Context(), agent.Runner{Provider: model}, repo.Issue{Text: "Bug."})
		if !errors.Is(err, repo.ErrTestsCannotRun) || len(model.Requests()) > 0 {
			t.Errorf("%s: got %v", command, err)
		}
	}
}

func TestRepairKeepsThePatchOfARunThatEnds(t *testing.T) {
	w := open(t, local(t), testrepo.New(t, calc), unittest)
	fix, err := w.Repair(t.Context(), agent.Runner{Provider: script(mend), Limits: agent.Limits{Steps: 1}}, repo.Issue{Text: "Bug."})
	if !errors.Is(err, agent.ErrNoAnswer) || fix.Patch == "" || !fix.After.Passed {
		t.Errorf("at the step limit: %v, %+v", err, fix)
	}

	w = open(t, local(t), testrepo.New(t, calc), unittest)
	ctx, cancel := context.WithCancel(t.Context())
	model := script(mend).Then(func(context.Context, provider.Request) (provider.Reply, error) {
		cancel()
		return provider.Reply{}, ctx.Err()
	})
	fix, err = w.Repair(ctx, agent.Runner{Provider: model}, repo.Issue{Text: "Bug."})
	if !errors.Is(err, context.Canceled) || fix.Patch == "" || fix.After != nil {
		t.Errorf("when canceled: %v, %+v", err, fix)
	}
}

func TestRepairWithTestsThatFailedBefore(t *testing.T) {
	const answer = `final_answer("Done.")`
	start := files{"calc.py": calc["calc.py"], "test_calc.py": calc["test_calc.py"] + "    def test_other(self): self.fail()\n"}
	w := open(t, local(t), testrepo.New(t, start), unittest)
	model := script(`write_file("test_new.py", "broken")`+"\n"+answer, answer, `run_command("rm test_new.py"); `+mend+"\n"+answer, answer)
	fix, err := w.Repair(t.Context(), agent.Runner{Provider: model}, repo.Issue{Text: "Bug."})
	if !errors.Is(err, repo.ErrTestsFail) || len(fix.Run.Steps) != 4 || len(fix.After.Failures) != 1 {
		t.Errorf("got %v, %+v", err, fix)
	}
}

func TestRepairDoesNotRestOnIgnoredFiles(t *testing.T) {
	dir := testrepo.New(t, files{"source": "bug\n", ".gitignore": "out/\n"})
	files{"out/built": "bug\n"}.Write(t, dir)
	w := open(t, local(t), dir, repo.Options{Test: "grep fixed source out/*"})
	model := script(`edit_file("out/built", "bug", "fix"); edit_file("out/built", "fix", "fixed"); write_file("out/new", "fixed")
edit_file("source", "bug", "still a bug"); final_answer("Rebuilt.")`,
		`write_file("source", "fixed"); write_file("out/new", "mine"); run_command("echo rebuilt > out/new"); final_answer(get_patch())`)
	fix, err := w.Repair(t.Context(), agent.Runner{Provider: model}, repo.Issue{Text: "Bug."})
	testenv.Check(t, err)
	contains(t, fix.Run.Steps[0].Observation(), "not accepted", "out/built, out/new were undone")
	equal(t, w.file("out/built")+w.file("out/new"), "bug\nrebuilt\n")
	equal(t, strings.Join(fix.Omitted, ", "), "out/built (ignored by git), out/new (ignored by git)")
	equal(t, fix.Explanation, "")
}
