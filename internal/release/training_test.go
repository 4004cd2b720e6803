package release

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// resumeScript is finetune.py up to the training, which needs PyTorch and a model.
const resumeScript = `
import finetune
flags = finetune.parse_flags()
chats = finetune.read_chats(flags.chats)
finetune.claim(flags, chats)
print(len(chats), "chats, the last with", chats[-1]["completion"], "from", finetune.checkpoints(flags.output)[-1].name)`

func resumeTraining(t *testing.T, chats, folder string) (string, error) {
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "python3"), "-B", "-c", resumeScript, chats, folder, "--model", "smollm2", "--batch", "2")
	cmd.Env = append(cmd.Environ(), "PYTHONPATH=../../examples/finetune")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return string(out), nil
}

// The folder is that of a training on these chats, less the weights. Its note has their
// hash, so it is taken up only if every message is read as it was then.
func TestChatsAndTrainingVersion1(t *testing.T) {
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(dir, os.DirFS("testdata/training-1")))
	out, err := resumeTraining(t, "testdata/chats-1/train.jsonl", dir)
	testenv.Check(t, err)
	testrepo.Contains(t, out, `2 chats, the last with [{'role': 'assistant', 'content': '{"candidates": [1]}'}] from checkpoint-1`)
}
