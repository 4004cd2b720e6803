package locbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/repo"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// revision changes when package locate ranks or prompts differently.
const revision = "2"

// Scaffolds returns a scaffold for each mode but [locate.Dense], under the mode's
// name, and the control "recorded", which hands in the rankings of [Options.Gold].
// A mode that asks a chat model has a twin with [locate.Locator.NoSchema], such as "rerank-noschema".
func Scaffolds() []bench.Scaffold {
	var scaffolds []bench.Scaffold
	for _, mode := range locate.Modes() {
		if mode != locate.Dense {
			scaffolds = append(scaffolds, scaffold(locate.Locator{Mode: mode}, revision))
		}
		if mode.NeedsProvider() {
			twin := scaffold(locate.Locator{Mode: mode, NoSchema: true}, revision)
			twin.Name += "-noschema"
			scaffolds = append(scaffolds, twin)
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

// scaffold ranks with a locator. The model's replies become steps, so that a report can show them.
func scaffold(locator locate.Locator, version string) bench.Scaffold {
	return bench.Scaffold{Name: string(locator.Mode), Version: version, NoModel: !locator.Mode.NeedsProvider(),
		Solve: func(ctx context.Context, a bench.Attempt) (out bench.Outcome, err error) {
			l := locator // attempts run at once, each with its own provider
			p, ok := a.Problem.Data.(problem)
			if !ok {
				return out, fmt.Errorf("scaffold %s works only on the suite locbench", l.Mode)
			}
			l.Provider, l.Sampling, l.Limits, l.Images = a.Runner.Provider, a.Runner.Sampling, a.Runner.Limits, a.Problem.Images
			found, err := l.Locate(ctx, p.index, a.Problem.Statement)
			out.Trajectory.Usage, out.Trajectory.Steps = found.Usage, found.Steps
			if err != nil {
				return out, err
			}
			if l.Mode.NeedsProvider() {
				out.Metrics = map[string]float64{"fallbacks": float64(found.Fallbacks)}
			}
			solution, err := json.Marshal(found)
			out.Solution, out.Trajectory.Stop = string(solution), agent.StopAnswer
			return out, err
		}}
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

// CodeAct returns the scaffold "locate-codeact", for problems whose sandbox
// holds a repository. It is [bench.CodeAct] with the suspects in its first
// prompt and with the tools locate, callers and callees.
func CodeAct() bench.Scaffold {
	plain, cache := bench.CodeAct(), new(locate.Cache)
	return bench.Scaffold{Name: "locate-codeact", Version: revision + "+" + plain.Version, Tools: []string{"locate", "callers", "callees"},
		Solve: func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
			if a.Problem.Sandbox == nil {
				return bench.Outcome{}, errors.New("this scaffold needs a problem with a sandbox, such as swebench's")
			}
			index, found, err := survey(ctx, a.Problem, locate.Options{Cache: cache})
			if err != nil {
				return bench.Outcome{}, err
			}
			if suspects := found.Suspects(); suspects != "" {
				a.Problem.Statement += "\n\n" + suspects
			}
			a.Runner.Tools = slices.Concat(a.Runner.Tools, index.Tools())
			return plain.Solve(ctx, a)
		}}
}

// survey indexes a problem's sandbox, once for the graph's tools and those of its repository.
func survey(ctx context.Context, p bench.Problem, o locate.Options) (*locate.Index, locate.Result, error) {
	if r, ok := p.Data.(*repo.Repo); ok {
		return r.Survey(ctx, p.Statement, o)
	}
	return locate.Survey(ctx, p.Sandbox, p.Statement, o)
}

// Rewrite returns the scaffold "locate-rewrite", for problems whose Data is a
// [repo.Repo], as SWE-bench's is. It repairs by [locate.Rewrite], with the
// tests that the problem lets an agent run.
func Rewrite() bench.Scaffold {
	cache := new(locate.Cache)
	return bench.Scaffold{Name: "locate-rewrite", Version: revision,
		Solve: func(ctx context.Context, a bench.Attempt) (bench.Outcome, error) {
			r, ok := a.Problem.Data.(*repo.Repo)
			if !ok || a.Problem.Sandbox == nil {
				return bench.Outcome{}, errors.New("scaffold locate-rewrite works only on a suite of repositories, such as swebench")
			}
			_, found, err := locate.Survey(ctx, a.Problem.Sandbox, a.Problem.Statement, locate.Options{Cache: cache})
			if err != nil {
				return bench.Outcome{}, err
			}
			repair := locate.Repair{Issue: a.Problem.Statement, Images: a.Problem.Images, Suspects: found.Symbols, Workspace: a.Problem.Sandbox, Check: r.Check}
			if slices.ContainsFunc(a.Runner.Tools, func(tool agent.Tool) bool { return tool.Spec().Name == "run_tests" }) {
				repair.Check = func(ctx context.Context, answer agent.Value) (agent.Value, error) {
					result, err := r.Test(ctx)
					if err != nil {
						return nil, err
					}
					if !result.Passed && result.Log != "" { // without a log, no test has run
						return nil, errors.New(result.Summary)
					}
					return r.Check(ctx, answer)
				}
			}
			result, err := locate.Rewrite(ctx, a.Runner, repair)
			return bench.Outcome{Solution: result.Answer.String(), Trajectory: result}, err
		}}
}
