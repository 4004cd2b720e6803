package main

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

func TestChecksReallyTry(t *testing.T) {
	b := testbox.Rlimit(t)
	if f := checkExecutor(t.Context(), auto.Options{Name: "rlimit", Config: b.Config}); f.err != nil || !strings.Contains(f.detail, "python") {
		t.Errorf("%+v", f)
	}
	if f := checkModel(t.Context(), providertest.New("OK")); f.err != nil || !strings.Contains(f.detail, `"OK"`) {
		t.Errorf("%+v", f)
	}
	if f := checkModel(t.Context(), providertest.New("")); f.err == nil {
		t.Errorf("an empty reply passed: %+v", f)
	}
	rejected := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, provider.ErrAuth
	})
	if f := checkModel(t.Context(), rejected); f.err == nil || !strings.Contains(f.advice, "API_KEY") {
		t.Errorf("%+v", f)
	}
}

func Example_checkModel() {
	found := checkModel(context.Background(), providertest.New(""))
	fmt.Println(found.err)
	fmt.Println(found.advice)
	// Output:
	// the reply is empty
	// Check that the model is one for chat, and its server's chat template.
}
