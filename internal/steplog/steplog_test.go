package steplog_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/steplog"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
)

func Example() {
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "steps.jsonl")

	result := agent.Result{Steps: []agent.Step{{Output: "42"}}}
	written, err := steplog.Log{}.Append(path, &result)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(result.Steps), written.Read(path, &result), result.Steps[0].Output)
	// Output: 0 <nil> 42
}

func TestWhatIsSavedIsRead(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "steps.jsonl"), rand.New(rand.NewPCG(1, 2))
	var stored steplog.Log
	var want agent.Result
	for i := range 150 {
		next := agent.Result{Earlier: want.Earlier, Steps: slices.Clone(want.Steps)}
		step := agent.Step{Number: i, Images: []provider.Image{{Name: "plot", Data: []byte{byte(i)}}}}
		switch n := len(next.Steps); random.IntN(6) {
		case 0: // a new message
			next = agent.Result{Earlier: want.History()}
		case 1: // the last step is resumed, and another follows
			next.Steps = append(next.Steps[:max(n-1, 0)], step, step)
		case 2:
			next.Steps = next.Steps[:n/2]
		default:
			next.Steps = append(next.Steps, step)
		}
		written, err := stored.Append(path, new(next))
		testenv.Check(t, err)
		if random.IntN(4) > 0 { // or the process dies before it has stored the log
			stored, want = written, next
		}
		var got agent.Result
		testenv.Check(t, stored.Read(path, &got))
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("after save %d (-want +got):\n%s", i, diff)
		}
	}
}

func TestEachStepIsWrittenOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "steps.jsonl")
	var stored steplog.Log
	var first int64
	for n := 1; n <= 9; n++ {
		for range 2 {
			var err error
			stored, err = stored.Append(path, &agent.Result{Steps: make([]agent.Step, n)})
			testenv.Check(t, err)
		}
		if n == 1 {
			first = stored.Bytes
		}
	}
	if stored.Bytes != 9*first {
		t.Errorf("nine steps take %d bytes, and one takes %d", stored.Bytes, first)
	}
	testenv.Check(t, os.Truncate(path, 8*first))
	if stored.Read(path, new(agent.Result)) == nil {
		t.Error("a file that lacks a step was read")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"from":0,"trajectory":{"version":1,"steps":[{}]}}`+"\n", 1, 0)
	f.Add(`{"from":2,"trajectory":{"version":1}}`, 2, 3)
	f.Fuzz(func(t *testing.T, text string, steps, earlier int) {
		path := filepath.Join(t.TempDir(), "steps.jsonl")
		testenv.Check(t, os.WriteFile(path, []byte(text), 0o600))
		var got agent.Result
		err := steplog.Log{Bytes: int64(len(text)), Steps: steps, Earlier: earlier}.Read(path, &got)
		if err == nil && text != "" && len(got.History()) != steps {
			t.Errorf("read %d steps, want %d", len(got.History()), steps)
		}
	})
}
