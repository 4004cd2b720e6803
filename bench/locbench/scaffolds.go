package locbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// revision changes when package locate ranks or prompts differently.
const revision = "1"

// Scaffolds returns a scaffold for each mode, under the mode's name, and the
// control "recorded". Only "dense" uses the embedder, which may otherwise be
// nil; its model's name becomes part of that scaffold's version.
func Scaffolds(embedder provider.Embedder, model string) []bench.Scaffold {
	var scaffolds []bench.Scaffold
	for _, mode := range locate.Modes() {
		l, version := locate.Locator{Mode: mode}, revision
		if mode == locate.Dense && embedder != nil {
			l.Embedder, version = locate.RememberEmbeddings(embedder), revision+"+"+model
		}
		scaffolds = append(scaffolds, bench.Scaffold{
			Name: string(mode), Version: version, NoModel: !mode.NeedsProvider(),
			Solve: func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) { return solve(ctx, l, a) },
		})
	}
	return append(scaffolds, bench.Scaffold{Name: "recorded", Version: "1", Control: true, Solve: recorded})
}

func solve(ctx context.Context, l locate.Locator, a bench.Attempt) (out bench.Outcome, err error) {
	p, ok := a.Problem.Data.(problem)
	if !ok {
		return out, fmt.Errorf("scaffold %s works only on the suite locbench", l.Mode)
	}
	l.Provider, l.Sampling = a.Runner.Provider, a.Runner.Sampling
	found, err := l.Within(a.Runner.Limits).Locate(ctx, p.index, a.Problem.Statement)
	out.Trajectory.Usage = found.Usage
	for i, reply := range found.Replies {
		out.Trajectory.Steps = append(out.Trajectory.Steps, agent.Step{Number: i + 1, Reply: reply, Outcome: agent.OutcomeOK})
	}
	if err != nil {
		return out, err
	}
	if l.Mode.NeedsProvider() {
		out.Metrics = map[string]float64{"fallbacks": float64(found.Fallbacks)}
	}
	solution, err := json.Marshal(found)
	out.Solution, out.Trajectory.Stop = string(solution), agent.StopAnswer
	return out, err
}

// recorded hands in the ranking that came with the gold, so that another system
// can be compared on the same tasks by the same scorer.
func recorded(_ context.Context, a bench.Attempt) (bench.Outcome, error) {
	p, _ := a.Problem.Data.(problem)
	if p.recorded == nil {
		return bench.Outcome{}, errors.New("scaffold recorded needs a gold file with found_files and found_entities")
	}
	return bench.Outcome{Solution: p.recorded.String()}, nil
}
