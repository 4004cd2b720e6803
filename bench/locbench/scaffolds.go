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

// Scaffolds returns a scaffold for each mode but [locate.Dense], under the mode's
// name, and the control "recorded", which hands in the rankings of [Options.Gold].
func Scaffolds() []bench.Scaffold {
	var scaffolds []bench.Scaffold
	for _, mode := range locate.Modes() {
		if mode != locate.Dense {
			scaffolds = append(scaffolds, scaffold(locate.Locator{Mode: mode}, revision))
		}
	}
	return append(scaffolds, bench.Scaffold{Name: "recorded", Version: "1", Control: true, Solve: recorded})
}

// Dense returns the scaffold "dense". The name of the embedder's model becomes
// part of its version. Embeddings are remembered from task to task, and are not
// on an experiment's bill.
func Dense(embedder provider.Embedder, model string) bench.Scaffold {
	l := locate.Locator{Mode: locate.Dense}
	if embedder != nil {
		l.Embedder = locate.RememberEmbeddings(embedder)
	}
	return scaffold(l, revision+"+"+model)
}

func scaffold(l locate.Locator, version string) bench.Scaffold {
	return bench.Scaffold{
		Name: string(l.Mode), Version: version, NoModel: !l.Mode.NeedsProvider(),
		Solve: func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) { return solve(ctx, l, a) },
	}
}

func solve(ctx context.Context, l locate.Locator, a bench.Attempt) (out bench.Outcome, err error) {
	p, ok := a.Problem.Data.(problem)
	if !ok {
		return out, fmt.Errorf("scaffold %s works only on the suite locbench", l.Mode)
	}
	l.Provider, l.Sampling, l.Limits = a.Runner.Provider, a.Runner.Sampling, a.Runner.Limits
	found, err := l.Locate(ctx, p.index, a.Problem.Statement)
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
