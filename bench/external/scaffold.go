package external

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

const (
	// revision changes with what agents are told and with how their requests are passed on.
	revision = 1
	// setupTime bounds the installation, and finishTime the collection of the solution.
	setupTime, finishTime = time.Hour, time.Minute
	maxAnswer             = 16 << 20
)

//go:embed mini-swe-agent.toml
var miniSWEAgent []byte

// MiniSWEAgent returns the scaffold "mini-swe-agent": a fixed release of that program,
// with its own prompts. It needs Python 3.10 or later in the sandbox.
func MiniSWEAgent() bench.Scaffold {
	f, _ := parse("", miniSWEAgent) // it is part of the program
	return f.scaffold("mini-swe-agent")
}

// MiniSWEAgentText returns the scaffold "mini-swe-agent-text": the same program with its
// prompts for models and servers that cannot call tools.
func MiniSWEAgentText() bench.Scaffold {
	f, _ := parse("", miniSWEAgent)
	f.Env["MINI_STYLE"] = "_textbased"
	return f.scaffold("mini-swe-agent-text")
}

// Load returns the scaffold that an agent file describes. It has the file's name without
// folder and extension, and its version follows from the file's fields and the agent's
// files. An error names the file, the line and the field.
func Load(path string) (bench.Scaffold, error) {
	f, err := readFile(path)
	if err != nil {
		return bench.Scaffold{}, err
	}
	return f.scaffold(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), nil
}

func (f file) scaffold(name string) bench.Scaffold {
	return bench.Scaffold{Name: name, Version: records.Hash([]any{revision, f})[:8], OwnPrompt: true, Check: f.checkHidden, Solve: f.solve}
}

// checkHidden returns an error if the agent's folder, which is copied whole, holds a suite's answers.
func (f file) checkHidden(list bench.Listing) error {
	for _, path := range list.Private {
		if f.Files != "" && hostfs.Within(hostfs.Resolve(f.Files), hostfs.Resolve(path)) {
			return fmt.Errorf("its files would show it the answers in %s: keep the agent in a folder of its own", path)
		}
	}
	return nil
}

func (f file) solve(ctx context.Context, a bench.Attempt) (out bench.Outcome, err error) {
	p := a.Problem
	if p.Sandbox == nil {
		return out, errors.New("an outside agent needs a suite with a sandbox")
	}
	at := layoutIn(p.Sandbox)
	task := at.task(p)
	var python string
	err = a.SetUp(ctx, setupTime, func(ctx context.Context) (err error) {
		python, err = f.install(ctx, p.Sandbox, at)
		if err == nil {
			err = f.writeRelay(ctx, p.Sandbox, at)
		}
		if err != nil {
			return fmt.Errorf("installing the agent: %w", err)
		}
		return at.writeTask(ctx, p.Sandbox, task)
	})
	if err != nil {
		return out, err
	}

	out.Trajectory, err = meter(ctx, a.Runner, task, func(ctx context.Context, m *proxy) (agent.Value, error) {
		ended := f.run(ctx, p.Sandbox, python, at, m)
		// What has been paid for is collected even when the time is up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTime)
		defer cancel()
		if ended != nil && !errors.Is(ended, agent.ErrNoAnswer) {
			return nil, ended
		}
		var lost error
		out.Solution, lost = at.solution(ctx, p)
		if lost != nil && !errors.Is(lost, agent.ErrNoAnswer) {
			return nil, loop.Stop(agent.StopSandbox, fmt.Errorf("collecting the solution: %w", lost))
		}
		return agent.Text(out.Solution), cmp.Or(ended, lost)
	})
	return out, err
}

// task returns what the agent is asked. The problem's instructions are not part of it,
// since they speak of final_answer.
func (l layout) task(p bench.Problem) agent.Task {
	parts := []string{strings.TrimSpace(p.Statement)}
	for i, image := range p.Images {
		parts = append(parts, fmt.Sprintf("The task has an image, which is the file %s.", l.image(i, image)))
	}
	switch {
	case p.Language == "diff":
		parts = append(parts, "The repository is the current directory. Your changes to its files are the solution.")
	case p.FinalState:
		parts = append(parts, fmt.Sprintf("If the task asks for an answer and names no place for it, write it to the file %s.", l.answer))
	case p.Language == "":
		parts = append(parts, fmt.Sprintf("Write your answer, and nothing else, to the file %s. Only that file is read.", l.answer))
	default:
		parts = append(parts, fmt.Sprintf("Write your whole solution, in %s and with nothing else, to the file %s. Only that file is read.", p.Language, l.answer))
	}
	return agent.Task{Prompt: strings.Join(parts, "\n\n"), Images: p.Images}
}

// solution removes the agent from the sandbox, and returns what it has left to be graded.
func (l layout) solution(ctx context.Context, p bench.Problem) (string, error) {
	if err := l.remove(ctx, p.Sandbox); err != nil {
		return "", err
	}
	if p.Language == "diff" && p.Salvage != nil {
		return p.Salvage(ctx, agent.Result{})
	}
	data, err := sandbox.ReadFile(ctx, p.Sandbox, l.answer, maxAnswer)
	if err != nil {
		// If the sandbox still works, the agent is to blame for what is at that path.
		if _, broken := p.Sandbox.Run(ctx, sandbox.Command{Args: []string{"true"}}); broken != nil {
			return "", broken
		}
		if p.FinalState && errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		if p.Language != "diff" {
			return "", loop.NoAnswer(agent.StopExit, "the agent has left no answer: %w", err)
		}
	}
	answer := agent.Text(strings.ToValidUTF8(string(data), "\uFFFD"))
	if p.Check == nil {
		return answer.String(), nil
	}
	// An answer that is refused is graded as it is, since the agent cannot be sent back to work.
	if replaced, err := p.Check(ctx, answer); err == nil && len(replaced) > 0 {
		answer = replaced
	}
	return answer.String(), nil
}
