package doctor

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
	if f := Executor(t.Context(), auto.Options{Name: "rlimit", Config: b.Config}); f.Err != nil || !strings.Contains(f.Detail, "python") {
		t.Errorf("%+v", f)
	}
	if f := Model(t.Context(), providertest.New("OK")); f.Err != nil || !strings.Contains(f.Detail, `"OK"`) {
		t.Errorf("%+v", f)
	}
	if f := Model(t.Context(), providertest.New("")); f.Err == nil {
		t.Errorf("an empty reply passed: %+v", f)
	}
	rejected := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, provider.ErrAuth
	})
	if f := Model(t.Context(), rejected); f.Err == nil || !strings.Contains(f.Advice, "API_KEY") {
		t.Errorf("%+v", f)
	}
}

func ExampleModel() {
	found := Model(context.Background(), providertest.New(""))
	fmt.Println(found.Err)
	fmt.Println(found.Advice)
	// Output:
	// the reply is empty
	// Check that the model is one for chat, and its server's chat template.
}
