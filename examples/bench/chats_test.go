//go:build cgo && linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testollama"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// exportChats mines one fix from each of two repositories, and exports them with "held" kept out.
func exportChats(t *testing.T) (clones, chats string, export []string) {
	clones, chats = t.TempDir(), filepath.Join(t.TempDir(), "chats")
	tasks := filepath.Join(t.TempDir(), "tasks.jsonl")
	for _, name := range []string{"taught", "held"} {
		code := "export function totalOf() { return 0 }\nexport function %s_sum() {\n  return totalOf() + %d\n}\n"
		dir := testrepo.New(t, testrepo.Files{"shop.ts": fmt.Sprintf(code, name, 1)})
		testrepo.Files{"shop.ts": fmt.Sprintf(code, name, len(name)), "shop.test.ts": "1\n"}.Write(t, dir)
		testrepo.Shell(t, dir, `git add . && git commit -qm 'Fix the total' && echo >>shop.ts && echo >>shop.test.ts && git commit -qam 'Add a prefix'
			git clone -q --bare . `+filepath.Join(clones, name)+` && git -C `+filepath.Join(clones, name)+` remote remove origin`)
		stdout, _ := program(t, 0, "mine", "--untested", "--repo", filepath.Join(clones, name), "--output", tasks)
		contains(t, stdout, "1, of which 1 are new", "2 no_fix")
	}
	_, stderr := program(t, 1, "run", "--suite", "swebench", "--tasks", tasks, "--repos", clones, "--scaffold", "reference", "--db", chats+".db")
	contains(t, stderr, `"test_cmds" is empty`) // no repair can be graded by them
	export = []string{"export", "--format", "locate", "--tasks", tasks, "--repos", clones, "--output", chats}
	_, stderr = program(t, 0, append(export, "--hold-out", "Held")...)
	contains(t, stderr, "train.jsonl has 2 chats. Held out are held:")
	return clones, chats, export
}

func TestChatsAreSplitByRepository(t *testing.T) {
	_, chats, export := exportChats(t)
	files := testrepo.Read(t, chats)
	contains(t, files["train.jsonl"], `{\"names\": [\"taught_sum\"]}`, `{\"candidates\": [2]}`, `"version":1`)
	contains(t, files["test.jsonl"]+files["test-tasks.jsonl"], `[\"held_sum\"]`, `"instance_id":"held-`)
	if strings.Contains(files["train.jsonl"], "held") || strings.Contains(files["test.jsonl"]+files["test-tasks.jsonl"], "taught") {
		t.Errorf("a repository is on both sides: %q", files)
	}
	for holdOut, want := range map[string]string{"hold": "they are of held, taught", "held,taught": "none for training"} {
		_, stderr := program(t, 1, append(export, "--hold-out", holdOut)...)
		contains(t, stderr, want)
	}
	_, stderr := program(t, 0, export...)
	contains(t, stderr, "Held out are held:")
	_, stderr = program(t, 2, append(export, "--db", "x.db")...)
	contains(t, stderr, "--db picks stored results")
}

// TestFinetune goes all the way: from history to chats, to an adapter, to a server and a report.
func TestFinetune(t *testing.T) {
	python := testenv.Var(t, "AGENTSMITH_TEST_FINETUNE_PYTHON", "a Python with examples/finetune/requirements.txt")
	model := testenv.Var(t, "AGENTSMITH_TEST_FINETUNE_MODEL", "a folder with SmolLM2-135M-Instruct")
	clones, chats, _ := exportChats(t)
	out, train := t.TempDir(), filepath.Join(chats, "train.jsonl")
	finetune := func(file string, flags ...string) string {
		cmd := exec.CommandContext(t.Context(), python, append([]string{"../finetune/finetune.py", file, out, "--model", model}, flags...)...)
		cmd.Env = append(cmd.Environ(), "HF_HUB_OFFLINE=1", "OMP_NUM_THREADS=1")
		output, err := cmd.CombinedOutput()
		return fmt.Sprint(string(output), err)
	}
	flags := []string{"--epochs", "5", "--batch", "1", "--learning-rate", "2e-3", "--save-steps", "8"}
	contains(t, finetune(train, flags...), "from the start", "10/10", "'loss'", "Wrote ")
	whole := testrepo.Read(t, out)["adapter.gguf"]
	// This is what a kill leaves that comes while the last checkpoint is written.
	testrepo.Shell(t, out, "rm adapter.gguf checkpoint-10/trainer_state.json")
	contains(t, finetune(train, flags...), "from checkpoint-8", "Wrote ")
	if testrepo.Read(t, out)["adapter.gguf"] != whole {
		t.Error("a resumed training has ended with another adapter")
	}
	contains(t, finetune(train), "other epochs, batch, learning_rate: name another folder")
	contains(t, finetune(filepath.Join(chats, "test-tasks.jsonl")), "line 1 is no chat")

	url := testollama.Start(t)
	for name, text := range map[string]string{"stock": "FROM " + model, "tuned": "FROM stock\nADAPTER " + filepath.Join(out, "adapter.gguf")} {
		testenv.Check(t, os.WriteFile(filepath.Join(out, name+".Modelfile"), []byte(text+"\nPARAMETER num_thread 1\nTEMPLATE \"\"\""+chatML+"\"\"\"\n"), 0o600))
	}
	testrepo.Shell(t, out, "export OLLAMA_HOST="+url+"; ollama create stock -f stock.Modelfile && ollama create tuned -f tuned.Modelfile")
	t.Setenv("OLLAMA_BASE_URL", url)
	db := filepath.Join(out, "runs.db")
	program(t, 0, "run", "--suite", "locbench", "--tasks", filepath.Join(chats, "test-tasks.jsonl"), "--repos", clones, "--db", db,
		"--model", "ollama:stock,ollama:tuned", "--scaffold", "rerank,rerank-noschema", "--temperature", "0", "--max-reply-tokens", "30")
	// Unaided, only the tuned model keeps to the form, and held to the schema both do.
	stdout, _ := program(t, 0, "export", "--db", db)
	for line := range strings.Lines(stdout) {
		var r struct {
			Model, Scaffold string
			Trajectory      struct {
				Steps []struct {
					Reply struct{ Message struct{ Text string } }
				}
			}
		}
		testenv.Check(t, json.Unmarshal([]byte(line), &r))
		var reply struct{ Candidates []int }
		text := r.Trajectory.Steps[0].Reply.Message.Text
		inForm := json.Unmarshal([]byte(text), &reply) == nil && len(reply.Candidates) > 0
		if inForm != (r.Model == "ollama:tuned" || r.Scaffold == "rerank") {
			t.Errorf("%s under %s replied %q", r.Model, r.Scaffold, text)
		}
	}
	stdout, _ = program(t, 0, "compare", "--db", db, "ollama:stock,rerank-noschema", "ollama:tuned,rerank-noschema")
	contains(t, stdout, "Malformed replies", "Output tokens", "function@10: ollama:tuned won")
}

// chatML is SmolLM2's form of a chat, with its default system prompt.
const chatML = "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>\n" +
	"{{range .Messages}}<|im_start|>{{.Role}}\n{{.Content}}<|im_end|>\n{{end}}<|im_start|>assistant\n"
