package cli

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// AgentFlags choose the model, its limits and its prompt.
type AgentFlags struct {
	ModelFlags
	// Tools are given to the agent besides its task's own.
	Tools []agent.Tool

	fs          *pflag.FlagSet
	limits      agent.Limits
	seconds     float64
	temperature float64
	effort      string
	prompt      string
}

// Register adds the flags to fs.
func (f *AgentFlags) Register(fs *pflag.FlagSet) {
	f.fs = fs
	f.ModelFlags.Register(fs)
	fs.IntVar(&f.limits.Steps, "max-iterations", 0, "at most `N` steps for a task")
	fs.IntVar(&f.limits.InputTokens, "max-input-tokens", 0, "at most `N` input tokens for a task, over all its requests")
	fs.IntVar(&f.limits.OutputTokens, "max-output-tokens", 0, "at most `N` output tokens for a task, reasoning included")
	fs.IntVar(&f.limits.ReplyTokens, "max-reply-tokens", 0, "at most `N` output tokens in one reply")
	fs.IntVar(&f.limits.ContextTokens, "context-tokens", 0, "shorten the history to `N` input tokens in one request")
	fs.Float64Var(&f.limits.Dollars, "max-cost", 0, "at most so many `DOLLARS` for a task")
	fs.Float64Var(&f.seconds, "timeout", 0, "at most so many `SECONDS` for a task")
	fs.Float64Var(&f.temperature, "temperature", 0, "sampling temperature `T` (default: the provider's)")
	fs.StringVar(&f.effort, "reasoning-effort", "", "`LEVEL` of reasoning, such as low or high")
	fs.StringVar(&f.prompt, "prompt", "", "`FILE` with a template that replaces the system prompt")
}

// Settings returns what the flags say. Limits that they leave out are zero.
func (f *AgentFlags) Settings() (bench.Settings, error) {
	const maxSeconds = 1e9
	s := bench.Settings{Limits: f.limits}
	for name, value := range map[string]float64{
		"max-iterations": float64(f.limits.Steps), "max-input-tokens": float64(f.limits.InputTokens),
		"max-output-tokens": float64(f.limits.OutputTokens), "max-reply-tokens": float64(f.limits.ReplyTokens),
		"context-tokens": float64(f.limits.ContextTokens), "max-cost": f.limits.Dollars, "timeout": f.seconds,
	} {
		if f.fs.Changed(name) && !(value > 0) {
			return s, Usagef("--%s must be more than 0", name)
		}
	}
	if !(f.temperature >= 0) || math.IsInf(f.temperature, 0) || math.IsInf(f.limits.Dollars, 0) {
		return s, Usagef("--temperature and --max-cost must be finite and not negative")
	}
	s.Limits.Time = time.Duration(math.Ceil(min(f.seconds, maxSeconds) * float64(time.Second)))
	if s.Sampling.Effort = f.effort; f.fs.Changed("temperature") {
		s.Sampling.Temperature = &f.temperature
	}
	if len(f.Tools) > 0 {
		var names []string
		for _, tool := range f.Tools {
			names = append(names, tool.Spec().Name)
		}
		s.Labels = map[string]string{"extra_tools": strings.Join(names, ",")}
	}
	if f.prompt == "" {
		return s, nil
	}
	text, err := textfile.Read(f.prompt, 1<<20)
	if s.Prompt = string(text); err == nil && strings.TrimSpace(s.Prompt) == "" {
		return s, Usagef("--prompt: %s is empty", f.prompt)
	}
	return s, err
}

// Runner returns a runner with the model, the settings and Tools, and without
// an executor.
func (f *AgentFlags) Runner() (agent.Runner, error) {
	s, err := f.Settings()
	if err != nil {
		return agent.Runner{}, err
	}
	model, err := f.Model()
	return agent.Runner{Provider: model.Provider, Tools: f.Tools, Prompt: s.Prompt, Sampling: s.Sampling, Limits: s.Limits}, err
}

// Equip returns suite with Tools added to each of its problems.
func (f *AgentFlags) Equip(suite bench.Suite) bench.Suite {
	if len(f.Tools) == 0 {
		return suite
	}
	return equipped{suite, f.Tools}
}

type equipped struct {
	bench.Suite
	tools []agent.Tool
}

func (s equipped) Prepare(ctx context.Context, setup bench.Setup) (bench.Problem, error) {
	p, err := s.Suite.Prepare(ctx, setup)
	p.Tools = slices.Concat(p.Tools, s.tools)
	return p, err
}
