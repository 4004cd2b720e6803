package cli

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/provider"
)

// AgentFlags choose the model, its limits and its prompt.
type AgentFlags struct {
	*ModelFlags
	// Settings are complete after [Program.Check]. Limits that no flag gives are zero.
	Settings bench.Settings
	// Prompts are set if --prompt is given several times, which only Compare allows.
	Prompts []bench.Prompt
	Compare bool
}

// AgentFlags adds those flags to the program.
func (p *Program) AgentFlags() *AgentFlags {
	f := &AgentFlags{ModelFlags: p.ModelFlags()}
	limits := &f.Settings.Limits
	p.IntVar(&limits.Steps, "max-iterations", 0, "at most `N` steps for a task")
	p.IntVar(&limits.InputTokens, "max-input-tokens", 0, "at most `N` input tokens for a task, over all its requests")
	p.IntVar(&limits.OutputTokens, "max-output-tokens", 0, "at most `N` output tokens for a task, reasoning included")
	p.IntVar(&limits.ReplyTokens, "max-reply-tokens", 0, "at most `N` output tokens in one reply")
	p.IntVar(&limits.ContextTokens, "context-tokens", 0, "shorten the history to `N` input tokens in one request")
	p.Float64Var(&limits.Dollars, "max-cost", 0, "at most so many `DOLLARS` for a task")
	seconds := p.Float64("timeout", 0, "at most so many `SECONDS` for a task")
	temperature := p.Float64("temperature", 0, "sampling temperature `T` (default: the provider's)")
	p.StringVar(&f.Settings.Sampling.Effort, "reasoning-effort", "", "`LEVEL` of reasoning, such as low or high")
	prompts := p.StringArray("prompt", nil, "`FILE` with a template that replaces the system prompt")
	p.checks = append(p.checks, func() {
		for _, name := range []string{"max-iterations", "max-input-tokens", "max-output-tokens", "max-reply-tokens", "context-tokens", "max-cost", "timeout"} {
			value, _ := strconv.ParseFloat(p.Lookup(name).Value.String(), 64) // each is a number
			p.Require(value > 0 || !p.Changed(name), "--%s must be more than 0", name)
		}
		p.Require(*temperature >= 0 && !math.IsInf(*temperature, 0) && !math.IsInf(limits.Dollars, 0), "--temperature and --max-cost must be finite and not negative")
		limits.Time = Seconds(*seconds)
		if p.Changed("temperature") { // 0 is a temperature too
			f.Settings.Sampling.Temperature = temperature
		}
		p.Require(len(*prompts) <= 1 || f.Compare, "name one --prompt; to compare several, use the bench program")
		for _, path := range *prompts {
			prompt, err := readPrompt(path)
			p.Fail(err)
			if slices.ContainsFunc(*prompts, func(other string) bool { return other != path && filepath.Base(other) == prompt.Name }) {
				prompt.Name = path
			}
			f.Prompts = append(f.Prompts, prompt)
		}
		if len(f.Prompts) == 1 {
			f.Settings.Prompt, f.Prompts = f.Prompts[0].Text, nil
		}
	})
	return f
}

// readPrompt reads the value of --prompt. Unless a file has that name, "default" is
// the scaffold's own.
func readPrompt(path string) (bench.Prompt, error) {
	if path == "" || path == "default" && !hostfs.Exists(path) {
		return bench.Prompt{Name: "default"}, nil
	}
	text, err := textfile.Read(path, 1<<20)
	if err == nil && strings.TrimSpace(string(text)) == "" {
		err = Usagef("--prompt: %s is empty", path)
	}
	return bench.Prompt{Name: filepath.Base(path), Text: string(text)}, err
}

// Seconds turns a flag's value into a duration. It rounds up, since zero would mean
// no limit, and stops at some 30 years, short of an overflow.
func Seconds(seconds float64) time.Duration {
	return time.Duration(math.Ceil(min(seconds, 1e9) * float64(time.Second)))
}

// Runner returns a runner with the model, the settings and [Program.Hooks], and without
// an executor.
func (f *AgentFlags) Runner() agent.Runner {
	model := f.Model() // first, since it completes the settings
	return agent.Runner{
		Provider: model.Provider, Prompt: f.Settings.Prompt, Sampling: f.Settings.Sampling, Limits: f.Settings.Limits,
		Hooks: f.program.Hooks(),
	}
}

var limitNames = map[agent.Stop]string{
	agent.StopSteps:        "the limit on steps (--max-iterations)",
	agent.StopInputTokens:  "the limit on input tokens (--max-input-tokens)",
	agent.StopOutputTokens: "the limit on output tokens (--max-output-tokens)",
	agent.StopCost:         "the limit on cost (--max-cost)",
	agent.StopTime:         "the limit on time (--timeout)",
	agent.StopContext:      "the size of the model's context (--context-tokens)",
}

// Limit names the limit that ended a run, with its flag, or returns "". If the last
// reply was cut off and so of no use, that is the limit to raise.
func Limit(run agent.Result) string {
	if n := len(run.Steps); n > 0 && (run.Stop == agent.StopUnusable || run.Stop == agent.StopSteps && n == 1) &&
		run.Steps[n-1].Reply.Finish == provider.FinishLength {
		return "the limit on one reply (--max-reply-tokens)"
	}
	return limitNames[run.Stop]
}
