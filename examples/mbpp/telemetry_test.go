package main

import (
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testotlp"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestATaskIsOneTrace(t *testing.T) {
	receiver := testotlp.Start(t)
	cmd, _ := oneTask(t, providertest.New(maintest.Step("final_answer('"+right+"')")))
	cmd.Env = append(cmd.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.HTTP)
	_, stderr, status := maintest.Run(t, cmd)
	if got := receiver.Traces(); status != 0 || !slices.Equal(got, []string{"solve mbpp\n  invoke_agent mbpp\n    step\n      chat scripted\n"}) {
		t.Errorf("status %d and %q\n%s", status, got, stderr)
	}
}
