package models

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

func TestDefault(t *testing.T) {
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"id": "nomic-embed-text"}, {"id": "llama3"}, {"id": "qwen2.5-coder:7b"}]}`)
	}))
	defer ollama.Close()
	at := "OLLAMA_BASE_URL=" + ollama.URL + "/v1"

	if got := (&Source{Env: openai.Env{Vars: []string{at, "GROQ_API_KEY=k"}}}).Default(t.Context()); !strings.HasPrefix(got, "groq:") {
		t.Errorf("with a key: %q", got)
	}
	if got := (&Source{Env: openai.Env{Vars: []string{at}}}).Default(t.Context()); got != "ollama:qwen2.5-coder:7b" {
		t.Errorf("with Ollama: %q", got)
	}
	ollama.Close()
	if got := (&Source{Env: openai.Env{Vars: []string{at}}}).Default(t.Context()); got != "" {
		t.Errorf("with neither: %q", got)
	}
}

func ExampleSource() {
	source := Source{Env: openai.Env{Vars: []string{}}, Fallbacks: []string{"ollama:llama3"}}
	model, err := source.Provider("small", "http://127.0.0.1:8080/v1")
	fmt.Println(source.Name("small"), err)
	fmt.Println(provider.URL(model))
	fmt.Println(source.Endpoint("small", "http://127.0.0.1:8080/v1"))
	// Output:
	// small|ollama:llama3 <nil>
	// http://127.0.0.1:8080/v1|http://localhost:11434/v1
	// http://127.0.0.1:8080/v1|http://localhost:11434/v1 <nil>
}
