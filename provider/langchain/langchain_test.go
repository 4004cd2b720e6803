package langchain_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tmc/langchaingo/llms/anthropic"
	"github.com/tmc/langchaingo/llms/fake"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/langchain"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func Example() {
	model := langchain.New("fake", fake.NewFakeLLM([]string{"<think>Easy.</think>Paris."}))
	reply, err := model.Complete(context.Background(), provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "The capital of France?"}},
	})
	fmt.Println(reply.Message.Text, reply.Usage.Estimated, err)
	// Output: Paris. true <nil>
}

func hello() provider.Request {
	return provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Text: "Hello."}}}
}

// viaOpenAI returns langchaingo's own OpenAI client for a server of h's.
func viaOpenAI(t *testing.T, h http.Handler) provider.Provider {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	model, err := openai.New(openai.WithBaseURL(server.URL), openai.WithToken("key"))
	if err != nil {
		t.Fatal(err)
	}
	return langchain.New("m", model)
}

func TestSettingsStreamAndUsage(t *testing.T) {
	usage := provider.Usage{Input: 9, Output: 7, Cached: 2, Reasoning: 3}
	script := providertest.New().Then(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "a\nb END c"}, Usage: usage}, nil
	})
	req, shown := hello(), ""
	req.MaxTokens, req.Stop, req.Sampling.Temperature = 9, []string{" END"}, new(0.5)
	req.OnDelta = func(d provider.Delta) { shown += d.Text }
	reply, err := viaOpenAI(t, providertest.Handler(script)).Complete(t.Context(), req)
	if err != nil || reply.Message.Text != "a\nb" || shown != "a\nb" || reply.Usage != usage || reply.FirstToken <= 0 {
		t.Errorf("showed %q of %+v, %v", shown, reply, err)
	}
	req.OnDelta = nil
	if diff := cmp.Diff(req, script.Requests()[0]); diff != "" {
		t.Error(diff)
	}
}

func TestCallsThroughAnthropic(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent <- string(body)
		fmt.Fprint(w, `{"content":[{"type":"text","text":"Looking."},{"type":"tool_use","id":"t3","name":"f","input":{"x":3}}],
			"stop_reason":"tool_use","usage":{"input_tokens":5,"cache_read_input_tokens":20,"output_tokens":7}}`)
	}))
	defer server.Close()
	model, err := anthropic.New(anthropic.WithBaseURL(server.URL), anthropic.WithToken("key"), anthropic.WithModel("m"))
	if err != nil {
		t.Fatal(err)
	}
	req := hello()
	req.Tools = []provider.ToolSpec{{Name: "f"}}
	req.Messages = append(req.Messages,
		provider.Message{Role: provider.RoleAssistant, Text: "Twice.", Calls: []provider.Call{{ID: "t1", Name: "f"}, {ID: "t2", Name: "f"}}},
		provider.Message{Role: provider.RoleTool, CallID: "t1", Text: "one"}, provider.Message{Role: provider.RoleTool, CallID: "t2", Text: "two"})
	reply, err := langchain.New("m", model).Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	want := provider.Reply{
		Message: provider.Message{Role: provider.RoleAssistant, Text: "Looking.", Calls: []provider.Call{{ID: "t3", Name: "f", Args: json.RawMessage(`{"x":3}`)}}},
		Finish:  provider.FinishCalls, Usage: provider.Usage{Input: 25, Cached: 20, Output: 7}, Model: "m", Attempts: 1, Latency: reply.Latency,
	}
	if diff := cmp.Diff(want, reply); diff != "" {
		t.Error(diff)
	}
	rest, found := <-sent, false
	for _, part := range []string{"Twice.", `"id":"t1"`, "one", `"id":"t2"`, "two", "input_schema"} {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%s is missing or out of order", part)
		}
	}
}

func TestKindsOfFailure(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   error
	}{
		{429, `{"error":{"message":"Slow down"}}`, provider.ErrRateLimit},
		{402, ``, provider.ErrQuota},
		{401, ``, provider.ErrAuth},
		{400, `{"error":{"message":"prompt is too long"}}`, provider.ErrOverflow},
		{404, ``, provider.ErrBadRequest},
		{503, ``, provider.ErrTransient},
		{200, `{"choices":[null]}`, provider.ErrTransient},
	} {
		reply, err := viaOpenAI(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})).Complete(t.Context(), hello())
		if !errors.Is(err, c.want) || reply.Attempts != 1 {
			t.Errorf("%d %s: got %v, want %v", c.status, c.body, err, c.want)
		}
	}
}

func TestCancelledStreamIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	req := hello()
	req.OnDelta = func(provider.Delta) { cancel() }
	if _, err := viaOpenAI(t, providertest.Handler(providertest.New("a\nb"))).Complete(ctx, req); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestErrorHoldsNoKeyFromAURL(t *testing.T) {
	_, err := viaOpenAI(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"message": "Post /generate?alt=sse&key=hunter2: EOF"}}`, http.StatusBadGateway)
	})).Complete(t.Context(), hello())
	if !errors.Is(err, provider.ErrTransient) || !strings.Contains(err.Error(), "key=[key]") || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}
