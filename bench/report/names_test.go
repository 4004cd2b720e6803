package report

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
)

func TestNamesTellRunsApart(t *testing.T) {
	const base = "{{if .Python -}}\nYou solve tasks by writing Python.\n{{end}}"
	long := "/home/someone/environments/for/experiments/python-"
	prompt := func(text string) bench.Settings { return bench.Settings{Prompt: text} }
	label := func(name, value string) bench.Settings { return bench.Settings{Labels: map[string]string{name: value}} }
	for _, c := range []struct {
		settings []bench.Settings
		want     []string
	}{
		{[]bench.Settings{{}, prompt(base)}, []string{"", "custom prompt"}},
		{[]bench.Settings{prompt(base + "Be brief."), prompt(base + "Think first.")}, []string{"custom prompt “Be brief.”", "custom prompt “Think first.”"}},
		{[]bench.Settings{prompt(base), prompt(base + "Be brief.")}, []string{"custom prompt without “Be brief.”", "custom prompt “Be brief.”"}},
		{[]bench.Settings{prompt("You are a careful programmer who always answers in French."), prompt("You are a careful programmer who always answers in German.")},
			[]string{"custom prompt “…answers in French.”", "custom prompt “…answers in German.”"}},
		{[]bench.Settings{prompt(base), prompt(base + " ")}, []string{"custom prompt, run ID", "custom prompt, run ID"}},
		{[]bench.Settings{{}, label("gpu", "h100")}, []string{"", "gpu=h100"}},
		{[]bench.Settings{label("model", "q4"), label("model", "q8")}, []string{"labels.model=q4", "labels.model=q8"}},
		{[]bench.Settings{label("python", long+"3.9"), label("python", long+"3.12")}, []string{"python=…/python-3.9", "python=…/python-3.12"}},
		{[]bench.Settings{{}, label("gpu", "")}, []string{"run ID", "run ID"}},
	} {
		var rs results
		for i, settings := range c.settings {
			rs = append(rs, outcomes("m", "s", []string{"r", "f"}[i]).with(func(r *bench.Result) { r.Job.Settings = settings })...)
		}
		for i, r := range rs.board(t).runs {
			if want := strings.Replace(c.want[i], "ID", r.id, 1); r.detail != want {
				t.Errorf("got %q, want %q", r.detail, want)
			}
		}
	}
}

func TestACustomPromptIsNamedWithoutATwin(t *testing.T) {
	custom := outcomes("n", "s", "f").with(func(r *bench.Result) { r.Job.Settings.Prompt = "Be brief." })
	wantTable(t, append(outcomes("m", "s", "r"), custom...).board(t).matrix(),
		"Model|s|s, custom prompt", "m|100.0% (1/1)|not run", "n|not run|0.0% (0/1)")
}

func TestALabelPicksARunByItsBareName(t *testing.T) {
	rs := append(outcomes("m", "s", "f"), outcomes("m", "s", "r").with(func(r *bench.Result) { r.Job.Settings.Labels = map[string]string{"gpu": "h100"} })...)
	if got, err := Compare(Side{rs.all(), "gpu="}, Side{rs.all(), "gpu=h100"}); err != nil || got[0].A != "m / s" || got[0].B != "m / s (gpu=h100)" {
		t.Errorf("%+v, %v", got, err)
	}
}
