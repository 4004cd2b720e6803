package openai_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testollama"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// A realOllama is the URL of one that serves a [babbler] of 8,192 tokens as "m".
type realOllama string

func startOllama(t *testing.T, settings ...string) realOllama {
	o, model := realOllama(testollama.Start(t, settings...)), babbler(8192)
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(model))
	o.send(t, http.MethodPost, "blobs/"+digest, model)
	o.send(t, http.MethodPost, "create", fmt.Appendf(nil, `{"model":"m","files":{"m.gguf":%q},"stream":false,`+
		`"template":"{{range .Messages}}{{.Content}}{{end}}","parameters":{"num_thread":1}}`, digest))
	return o
}

func (o realOllama) send(t *testing.T, method, path string, body []byte) []byte {
	t.Helper()
	resp, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), method, string(o)+"/api/"+path, bytes.NewReader(body))))
	testenv.Check(t, err)
	defer resp.Body.Close()
	answer := must(io.ReadAll(resp.Body))
	if resp.StatusCode/100 != 2 {
		t.Fatalf("%s: %s", path, answer)
	}
	return answer
}

// context returns the size with which the model is loaded.
func (o realOllama) context(t *testing.T) int {
	var list struct {
		Models []struct {
			Size int `json:"context_length"`
		}
	}
	testenv.Check(t, json.Unmarshal(o.send(t, http.MethodGet, "ps", nil), &list))
	return list.Models[0].Size
}

func (o realOllama) named() *openai.Client {
	return must((&openai.Env{Vars: []string{"OLLAMA_BASE_URL=" + string(o)}}).FromSpec("ollama:m"))
}

// afterTask returns a request whose task has so many bytes, and is not its last message.
func afterTask(size, maxTokens int) provider.Request {
	return provider.Request{MaxTokens: maxTokens, Messages: []provider.Message{
		{Role: provider.RoleUser, Text: strings.Repeat("a b ", size/4)},
		{Role: provider.RoleAssistant, Text: "Yes."},
		{Role: provider.RoleUser, Text: "Go on."},
	}}
}

func TestRealOllama(t *testing.T) {
	o := startOllama(t, "OLLAMA_CONTEXT_LENGTH=4096") // as by default, but on any machine
	whole := func(t *testing.T, reply provider.Reply) {
		t.Helper()
		if reply.Usage.Input < 4400 || reply.ContextTokens != 8192 || o.context(t) != 8192 || reply.Message.Text == "" {
			t.Errorf("with a context of %d: %+v", o.context(t), reply)
		}
	}

	t.Run("a small task leaves the context as it is", func(t *testing.T) {
		req := afterTask(100, 5)
		req.Messages[0].Images = pictures(1)
		shown := streamed(&req)
		reply := complete(t, o.named(), req)
		equal(t, "context, attempts and text", []any{o.context(t), reply.Attempts, shown.Text}, []any{4096, 1, reply.Message.Text})
		contains(t, reply.Warnings, "m cannot see")
	})
	t.Run("a long task is read whole", func(t *testing.T) {
		whole(t, complete(t, o.named(), afterTask(4400, 5)))
	})
	t.Run("at a URL that is not named as Ollama's", func(t *testing.T) {
		whole(t, complete(t, must(openai.New(openai.Config{Model: "m", URL: string(o) + "/v1"})), afterTask(4400, 5)))
	})
	t.Run("past the model's own context", func(t *testing.T) {
		for _, size := range []int{9000, 8100} { // the second leaves no room for the reply
			reply, err := o.named().Complete(t.Context(), afterTask(size, 500))
			if !errors.Is(err, provider.ErrOverflow) || reply.ContextTokens != 8192 {
				t.Errorf("%d bytes: %+v, %v", size, reply, err)
			}
		}
	})
	t.Run("behind a proxy for chat completions alone", func(t *testing.T) {
		mux := http.NewServeMux()
		mux.Handle("/v1/", httputil.NewSingleHostReverseProxy(must(url.Parse(string(o)))))
		proxy := httptest.NewServer(mux)
		defer proxy.Close()
		client := realOllama(proxy.URL).named()
		complete(t, client, afterTask(100, 5))
		if _, err := client.Complete(t.Context(), afterTask(4400, 5)); !errors.Is(err, provider.ErrOverflow) {
			t.Errorf("the task was dropped, with the error %v", err)
		}
	})
}

func TestRealOllamaKeepsTheUsersContext(t *testing.T) {
	o := startOllama(t, "OLLAMA_CONTEXT_LENGTH=6144")
	complete(t, o.named(), afterTask(100, 5))
	equal(t, "context", o.context(t), 6144)
}
