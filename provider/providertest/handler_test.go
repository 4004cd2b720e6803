package providertest_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func through(t *testing.T, p provider.Provider) *openai.Client {
	server := httptest.NewServer(providertest.Handler(p))
	t.Cleanup(server.Close)
	client, err := openai.New(openai.Config{Model: "m", URL: server.URL, MaxFailures: 1, MaxWait: 1})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestRequestAndReplySurviveTheWire(t *testing.T) {
	calls := []provider.Call{{ID: "c1", Name: "f", Args: json.RawMessage(`{"x":1}`)}}
	want := provider.Reply{
		Message: provider.Message{Role: provider.RoleAssistant, Text: "a\nb", Reasoning: "Hm.", Calls: append(calls, provider.Call{ID: "c2", Name: "f", Args: json.RawMessage(`"{x"`)})},
		Finish:  provider.FinishCalls, Usage: provider.Usage{Input: 9, Output: 7, Cached: 2, Reasoning: 3, Dollars: new(0.5)}, Model: "m", Attempts: 1,
	}
	req := provider.Request{
		Messages: []provider.Message{
			{Role: provider.RoleSystem, Text: "s"}, {Role: provider.RoleUser, Text: "u"},
			{Role: provider.RoleAssistant, Calls: calls}, {Role: provider.RoleTool, CallID: "c1", Text: "r"},
		},
		Tools:     []provider.ToolSpec{{Name: "f", Description: "d", Schema: json.RawMessage(`{"type":"object"}`)}},
		MaxTokens: 9, Stop: []string{"END"}, Schema: json.RawMessage(`{"type":"string"}`),
		Sampling: provider.Sampling{Temperature: new(0.0), TopP: new(0.5), Seed: new(int64(1)), Effort: "low"},
	}
	for _, onDelta := range []func(provider.Delta){nil, func(provider.Delta) {}} {
		script := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) { return want, nil })
		sent := req
		sent.OnDelta = onDelta
		got, err := through(t, script).Complete(t.Context(), sent)
		if err != nil {
			t.Fatal(err)
		}
		unstable := cmpopts.IgnoreFields(provider.Reply{}, "URL", "Latency", "FirstToken", "Message.State")
		if diff := cmp.Diff(want, got, unstable) + cmp.Diff(req, script.Requests()[0]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestKindsOfFailureSurviveTheWire(t *testing.T) {
	req := provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Text: "u"}}}
	for _, want := range []error{provider.ErrRateLimit, provider.ErrQuota, provider.ErrAuth, provider.ErrOverflow, provider.ErrTransient, provider.ErrBadRequest} {
		failing := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) { return provider.Reply{}, want })
		if _, err := through(t, failing).Complete(t.Context(), req); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if reply, err := through(t, providertest.New()).Complete(t.Context(), req); err == nil || reply.Attempts != 1 {
		t.Errorf("past the script's end: %v after %d attempts", err, reply.Attempts)
	}
}

type lengths struct{ provider.Provider }

func (lengths) Embed(_ context.Context, req provider.EmbedRequest) (out provider.Embeddings, _ error) {
	for _, text := range req.Texts {
		out.Vectors = append(out.Vectors, []float32{float32(len(text))})
	}
	return out, nil
}

func TestEmbeddingsSurviveTheWire(t *testing.T) {
	got, err := through(t, lengths{}).Embed(t.Context(), provider.EmbedRequest{Texts: []string{"a", "bcd"}})
	if diff := cmp.Diff([][]float32{{1}, {3}}, got.Vectors); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
