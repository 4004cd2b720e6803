package bench_test

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func export(format bench.Format, results ...bench.Result) (string, error) {
	var b strings.Builder
	_, err := bench.Export(&b, format, func(yield func(bench.Result, error) bool) {
		for _, r := range results {
			if !yield(r, nil) {
				return
			}
		}
	})
	return b.String(), err
}

func TestJSONLinesHoldWholeResults(t *testing.T) {
	r := solve(t, boxed(t, ""), bench.CodeAct(), providertest.New(fenced("python", "final_answer('0')")))
	text, err := export(bench.FormatJSONLines, r)
	var back bench.Result
	if err == nil {
		err = json.Unmarshal([]byte(text), &back)
	}
	if diff := cmp.Diff(r, back); err != nil || diff != "" || !strings.HasPrefix(text, `{"version":1,"task_id":"0","status":"resolved"`) {
		t.Errorf("%v\n%s\n%s", err, diff, text)
	}
}

func FuzzCSVCellsStayText(f *testing.F) {
	for _, seed := range []string{"=1+1", "+1", "-1", "@x", " =1", "\t=1", "\r=1", "a\n=1", "a;=1", `a;"=1`, "＝1", "a,\"b\"", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		out, err := export(bench.FormatCSV, bench.Result{Job: bench.Job{TaskID: text, Model: text}, Verdict: bench.Verdict{Reason: text}})
		if err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
		if err != nil || len(rows) != 2 || strings.Count(out, "\n") != 2 {
			t.Fatalf("%q: %v", out, err)
		}
		for i, cell := range rows[1] {
			if rows[0][i] == "dollars" && cell != "" {
				t.Errorf("an unknown cost is %q", cell)
			}
			for part := range strings.SplitSeq(cell, ";") {
				if strings.IndexAny(strings.TrimLeft(part, " \t\r\n\""), "=+-@＝") == 0 {
					t.Errorf("%q is a formula", cell)
				}
			}
		}
	})
}

func TestPredictionsHoldOnePatchForATask(t *testing.T) {
	r := bench.Result{Job: bench.Job{Suite: "swebench", TaskID: "a__b-1", Scaffold: "reference"}, Solution: "diff\r\n", Origin: bench.OriginControl}
	const want = `{"instance_id":"a__b-1","model_name_or_path":"none+reference+control","model_patch":"diff\r\n"}` + "\n"
	if got, err := export(bench.FormatPredictions, r); err != nil || got != want {
		t.Errorf("%s, %v", got, err)
	}
	if _, err := export(bench.FormatPredictions, r, r); err == nil {
		t.Error("two patches for one task were written")
	}
}

func TestChatsAreVerifiedConversations(t *testing.T) {
	suite := boxed(t, "zero")
	right := solve(t, suite, bench.CodeAct(), providertest.New(fenced("python", "print(hint())"), fenced("python", "final_answer('0')")))
	wrong := solve(t, suite, bench.CodeAct(), providertest.New(fenced("python", "final_answer('1')")))
	native := solve(t, suite, bench.NativeTools(), providertest.New().Call("hint", struct{}{}).Call("final_answer", map[string]string{"answer": "0"}))
	text, err := export(bench.FormatChat, right, wrong, solve(t, suite, bench.Reference(), providertest.New()), native)
	if err != nil {
		t.Fatal(err)
	}
	var got [][]string
	for line := range strings.Lines(text) {
		var chat struct {
			Messages []struct {
				Role, Content string
				Calls         []struct{ Function struct{ Arguments string } } `json:"tool_calls"`
			}
		}
		if err := json.Unmarshal([]byte(line), &chat); err != nil || chat.Messages[0].Role != "system" {
			t.Fatalf("%s: %v", line, err)
		}
		var turns []string
		for _, m := range chat.Messages[1:] {
			for _, call := range m.Calls {
				m.Content += call.Function.Arguments
			}
			turns = append(turns, m.Role+": "+m.Content)
		}
		got = append(got, turns)
	}
	if diff := cmp.Diff([][]string{
		{"user: 0", "assistant: " + fenced("python", "print(hint())"), "user: Observation:\nzero", "assistant: " + fenced("python", "final_answer('0')")},
		{"user: 0", "assistant: {}", "tool: zero", `assistant: {"answer":"0"}`},
	}, got); diff != "" {
		t.Error(diff)
	}
}
