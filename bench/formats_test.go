package bench_test

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestAChatEndsInWhatTheModelWrote(t *testing.T) {
	model := providertest.New(fenced("python", "print(hint())")).Call("final_answer", map[string]string{"answer": "0"})
	text, err := export(bench.FormatChat, solve(t, boxed(t, "zero"), bench.CodeAct(), model))
	if err != nil || !strings.Contains(text, `"name":"final_answer"}}]}],"metadata"`) {
		t.Errorf("%v: %s", err, text)
	}
}
