package main

import (
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testotlp"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestItsRequestsAreOneTrace(t *testing.T) {
	receiver := testotlp.Start(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.HTTP)
	_, _, err := locateIn(t, repository(t), append(maintest.Model(t, providertest.New("cents", "1")), "--mode", "extract_rerank")...)
	testenv.Check(t, err)
	if got := receiver.Traces(); !slices.Equal(got, []string{"locate\n  chat scripted\n  chat scripted\n"}) {
		t.Errorf("got %q", got)
	}
}
