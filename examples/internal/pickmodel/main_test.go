package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider/openai"
)

func TestPick(t *testing.T) {
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"id": "nomic-embed-text"}, {"id": "llama3"}, {"id": "qwen2.5-coder:7b"}]}`)
	}))
	defer ollama.Close()
	at := "OLLAMA_BASE_URL=" + ollama.URL + "/v1"

	if got := pick(t.Context(), &openai.Env{Vars: []string{at, "GROQ_API_KEY=k"}}); !strings.HasPrefix(got, "groq:") {
		t.Errorf("with a key: %q", got)
	}
	if got := pick(t.Context(), &openai.Env{Vars: []string{at}}); got != "ollama:qwen2.5-coder:7b" {
		t.Errorf("with Ollama: %q", got)
	}
	ollama.Close()
	if got := pick(t.Context(), &openai.Env{Vars: []string{at}}); got != "" {
		t.Errorf("with neither: %q", got)
	}
}
