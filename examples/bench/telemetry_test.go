package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testotlp"
)

func TestEachAttemptIsOneTrace(t *testing.T) {
	tasks, run := mbppTest(t)
	receiver := testotlp.Start(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.HTTP)
	program(t, 0, slices.Concat(run, maintest.Model(t, newCountingModel(tasks)), []string{"--db", testdb.SQLite(t), "--limit", "3", "--workers", "2"})...)
	traces := receiver.Traces()
	strange := func(trace string) bool {
		return !strings.HasPrefix(trace, "solve mbpp\n  invoke_agent bench\n    step\n      chat scripted\n")
	}
	if len(traces) != 3 || slices.ContainsFunc(traces, strange) {
		t.Errorf("got %q", traces)
	}
}
