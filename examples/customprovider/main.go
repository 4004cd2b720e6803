// Customprovider makes a model of any program that reads a prompt and prints a
// reply.
package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/console"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/provider"
)

// A program is a command line, and a [provider.Provider].
type program []string

func (p program) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	dir, err := os.MkdirTemp("", "images")
	if err != nil {
		return provider.Reply{}, err
	}
	defer os.RemoveAll(dir)
	var prompt bytes.Buffer
	for i, m := range req.Messages {
		fmt.Fprintf(&prompt, "[%s]\n%s\n", m.Role, m.Text)
		for j, image := range m.Images { // the program reads text, so an image is the path of a file
			path := filepath.Join(dir, fmt.Sprintf("%d-%d.%s", i, j, strings.TrimPrefix(image.Type(), "image/")))
			if err := os.WriteFile(path, image.Data, 0o600); err != nil {
				return provider.Reply{}, err
			}
			fmt.Fprintln(&prompt, path)
		}
		fmt.Fprintln(&prompt)
	}
	reply := provider.Reply{Model: p[0], Attempts: 1, Usage: provider.Usage{Input: prompt.Len() / 4, Estimated: true}}

	cmd := exec.CommandContext(ctx, p[0], p[1:]...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = &prompt, os.Stderr, time.Second
	text, err := cmd.Output()
	if err != nil {
		return reply, fmt.Errorf("%s: %w", p[0], err) // a failed call still reports its cost
	}
	reply.Message = provider.Message{Role: provider.RoleAssistant, Text: string(text)}
	reply.Finish, reply.Usage.Output = provider.FinishStop, len(text)/4
	return reply, nil
}

const usage = "Solve a task with a program as the model.\n\n  customprovider 'What is the 90th prime?' -- ollama run qwen2.5-coder"

func main() { cli.Main("customprovider", usage, run) }

func run(ctx context.Context, p *cli.Program) error {
	var task agent.Task
	p.AttachFlag(&task.Images)
	where := p.SandboxFlags()
	p.Parse(len(p.CommandLine))
	p.Require(p.NArg() >= 2 && strings.TrimSpace(p.Arg(0)) != "", "give a task, then -- and a command")
	box, err := p.Open(ctx, where)
	if err != nil {
		return err
	}
	runner := agent.Runner{Provider: program(p.Args()[1:]), Executor: box, Hooks: agent.JoinHooks(p.Hooks(), console.Hooks(os.Stderr))}
	task.Prompt = p.Arg(0)
	result, err := runner.Run(ctx, task)
	if err == nil {
		fmt.Println(console.Plain(result.Answer.String()))
	}
	return err
}
