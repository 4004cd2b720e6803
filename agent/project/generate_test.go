//go:build linux

package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func generator(t *testing.T, model provider.Provider, repairs int) Generator {
	t.Parallel()
	return Generator{Runner: agent.Runner{Provider: model}, Tester: newTester(t), Repairs: repairs}
}

// wantTold checks the last message of the model's nth request.
func wantTold(t *testing.T, model *providertest.Script, n int, want ...string) {
	t.Helper()
	messages := model.Requests()[n].Messages
	for _, part := range want {
		if told := messages[len(messages)-1].Text; !strings.Contains(told, part) {
			t.Errorf("request %d has no %q in:\n%s", n, part, told)
		}
	}
}

func TestHealing(t *testing.T) {
	model := providertest.New(
		Files{"sums.py": wrong, "junk.py": ""}.JSON(),
		Files{"test_sums.py": addTests}.JSON(),
		"```json\n"+`{"files": {"junk.py": null, "sums.py": "def add(a, b):\n    return a + b\n",}}`+"\n```")
	g := generator(t, model, 5)
	var err error
	if g.Library, err = NewLibrary(t.Context(), sampleDocs, LibraryOptions{}); err != nil {
		t.Fatal(err)
	}
	result, err := g.Generate(t.Context(), "Add amounts of cents.")
	if err != nil || !maps.Equal(result.Files, Files{"sums.py": right, "test_sums.py": addTests}) || result.Report.Passed != 2 || len(result.Trajectory.Steps) != 3 {
		t.Fatalf("got %q, %v, %v", result.Files, result.Report, err)
	}
	wantTold(t, model, 0, "lib/money.py:1", "round_cents", "Add amounts of cents.")
	wantTold(t, model, 1, "no_tests")
	wantTold(t, model, 2, "test_sums.py:3: in test_one", "assert 2 == 3", `return a * b`)
}

func TestContinue(t *testing.T) {
	model := providertest.New(Files{"sums.py": right}.JSON(), Files{"README.md": "Sums."}.JSON())
	g := generator(t, model, 1)
	var seen []string
	g.OnVersion = func(latest, best Result) { seen = append(seen, fmt.Sprint(latest.Files.Paths(), best.Report.Passed)) }
	result, err := g.Continue(t.Context(), "Add.", Result{Files: Files{"sums.py": wrong, "test_sums.py": addTests}}, "")
	for _, feedback := range []string{"", "Say what it is."} { // the first needs no model
		if err == nil {
			result, err = g.Continue(t.Context(), "Add.", result, feedback)
		}
	}
	if got := fmt.Sprint(seen); err != nil || len(result.Files) != 3 || got != "[[sums.py test_sums.py] 2 [README.md sums.py test_sums.py] 2]" {
		t.Fatalf("got %q after %s, %v", result.Files, got, err)
	}
	wantTold(t, model, 0, "Add.", "return a * b", "assert 2 == 3")
	wantTold(t, model, 1, "return a + b", "2 passed", "Say what it is.")
}

func TestContinueKeepsWhatFeedbackLedToAndWhatWasDropped(t *testing.T) {
	model := providertest.New(Files{"test_more.py": "def test_more(): assert False\n"}.JSON(), `{"files": {"test_more.py": null}}`, Files{"README.md": ""}.JSON())
	g := generator(t, model, 0)
	result, _ := g.Continue(t.Context(), "Add.", Result{Files: Files{"sums.py": right, "test_sums.py": addTests}}, "Do more.")
	if result.Report.Failed != 1 {
		t.Fatalf("got %q", result.Files)
	}
	for _, want := range []error{agent.ErrNoAnswer, nil} { // once it is told, the model has the last word
		var err error
		result, err = g.Continue(t.Context(), "Add.", result, "Go on.")
		if !errors.Is(err, want) || fmt.Sprint(result.Dropped) != "[test_more.py::test_more]" {
			t.Fatalf("got %q, %v", result.Dropped, err)
		}
	}
	wantTold(t, model, 2, "no longer run: test_more.py::test_more")
}

func TestKeepsTheBest(t *testing.T) {
	best := Files{"sums.py": wrong, "test_sums.py": addTests}
	model := providertest.New(Files{"sums.py": "def add(", "test_sums.py": addTests}.JSON(), best.JSON(), `{"files": {"test_sums.py": null}}`)
	result, err := generator(t, model, 2).Generate(t.Context(), "Add.")
	if !errors.Is(err, agent.ErrNoAnswer) || !maps.Equal(result.Files, best) || result.Report.Failure != Logic || len(model.Requests()) != 3 {
		t.Errorf("got %q, %v, %v", result.Files, result.Report, err)
	}
}

func TestRepairsKeepTheTestsOrNameThem(t *testing.T) {
	const imports = "import pytest\nfrom sums import add\ndef test_two(): assert add(2, 2) == 4\n"
	const rows = "import pytest, sums\n@pytest.mark.parametrize('n', ROWS)\ndef test_row(n): assert sums.add(n, 2) == n + 2\n"
	first := Files{"sums.py": wrong, "test_sums.py": addTests}.JSON()
	gutted, skipped := Files{"test_sums.py": imports}.JSON(), Files{"test_sums.py": imports + "def test_one(): pytest.skip()"}.JSON()
	for name, c := range map[string]struct {
		replies []string
		want    string
	}{
		"put back":     {[]string{first, gutted, Files{"sums.py": right, "test_sums.py": addTests}.JSON()}, "true 2 [] []"},
		"stood by":     {[]string{first, gutted, skipped}, "true 1 [test_sums.py::test_one] []"},
		"out of steps": {[]string{Files{"sums.py": "def add(", "test_sums.py": addTests}.JSON(), first, Files{"test_sums.py": "def test_ok(): pass"}.JSON()}, "false 1 [] []"},
		"rewritten":    {[]string{first, Files{"test_sums.py": imports + "def test_one(): pass"}.JSON()}, "true 2 [] [test_sums.py::test_one]"},
		"one case": {[]string{Files{"sums.py": wrong, "test_sums.py": "ROWS = [2, 1]\n" + rows}.JSON(), Files{"test_sums.py": "ROWS = [2]\n" + rows}.JSON(), `{"files": {"README": ""}}`},
			"true 1 [test_sums.py::test_row] []"},
		"unparsed": {[]string{Files{"test_sums.py": addTests + "("}.JSON(), Files{"sums.py": wrong, "test_sums.py": imports}.JSON(), skipped}, "true 1 [test_sums.py::test_one] []"},
		"moved":    {[]string{first, `{"files": {"sums.py": ` + strconv.Quote(right) + `, "test_sums.py": null, "tests/test_a.py": ` + strconv.Quote(addTests) + "}}"}, "true 2 [] []"},
	} {
		t.Run(name, func(t *testing.T) {
			model := providertest.New(c.replies...)
			r, err := generator(t, model, len(c.replies)-1).Generate(t.Context(), "Add.")
			if got := fmt.Sprint(err == nil, r.Report.Passed, r.Dropped, r.Rewritten); got != c.want {
				t.Errorf("got %s, %v; want %s", got, err, c.want)
			}
			if c.replies[1] == gutted {
				wantTold(t, model, 2, "no longer run: test_sums.py::test_one")
			}
		})
	}
}

func TestBadReplies(t *testing.T) {
	model := providertest.New("I would rather not.", `{"files": {"../sums.py": ""}}`).Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "sums.py\n```python\ndef add(a, b):\n    return a"}, Finish: provider.FinishLength}, nil
	})
	result, err := generator(t, model, 3).Generate(t.Context(), "Add.")
	if !errors.Is(err, providertest.ErrExhausted) || errors.Is(err, agent.ErrNoAnswer) || result.Files != nil {
		t.Fatalf("got %q, %v", result.Files, err)
	}
	wantTold(t, model, 1, "no files were found")
	wantTold(t, model, 2, "leaves the project's folder")
	wantTold(t, model, 3, "length limit")
	for i, want := range []agent.Outcome{agent.OutcomeUnusable, agent.OutcomeRefused, agent.OutcomeUnusable} {
		if got := result.Trajectory.Steps[i].Outcome; got != want {
			t.Errorf("step %d is %s, want %s", i+1, got, want)
		}
	}
}

func TestStopsWhenRepliesHoldNoFiles(t *testing.T) {
	result, err := generator(t, providertest.New("No.", "Never.", "Not I."), 5).Generate(t.Context(), "Add.")
	if !errors.Is(err, agent.ErrNoAnswer) || !strings.Contains(err.Error(), "3 replies held no files") || result.Trajectory.Stop != agent.StopUnusable {
		t.Errorf("stopped as %s: %v", result.Trajectory.Stop, err)
	}
}
