package external

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// reservedEnv are the variables that the host and the relay set for an agent.
var reservedEnv = []string{
	"AGENT_DIR", "AGENT_TASK", "AGENT_ANSWER",
	"OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY",
}

// A layout holds an agent's guest paths. They are outside the workspace, and so in no diff.
type layout struct{ dir, prompt, answer string }

func layoutIn(box sandbox.Sandbox) layout {
	temp := box.Info().Temp
	return layout{dir: path.Join(temp, ".agent"), prompt: path.Join(temp, ".agent", "task.md"), answer: path.Join(temp, "answer.txt")}
}

func (l layout) env() []string {
	return []string{"AGENT_DIR=" + l.dir, "AGENT_TASK=" + l.prompt, "AGENT_ANSWER=" + l.answer}
}

func (l layout) image(i int, image provider.Image) string {
	return fmt.Sprintf("%s/images/%d.%s", l.dir, i+1, strings.TrimPrefix(image.Type(), "image/"))
}

func (l layout) writeTask(ctx context.Context, box sandbox.Sandbox, task agent.Task) error {
	for i, image := range task.Images {
		if err := sandbox.WriteFile(ctx, box, l.image(i, image), image.Data); err != nil {
			return err
		}
	}
	return sandbox.WriteFile(ctx, box, l.prompt, []byte(task.Prompt))
}

// remove gives the agent's room on the disk back to a grader. Only a broken sandbox is an error.
func (l layout) remove(ctx context.Context, box sandbox.Sandbox) error {
	_, err := box.Run(ctx, sandbox.Command{Args: shell.Args(`rm -rf "$1"`, l.dir), Dir: "/", Timeout: finishTime})
	return err
}
