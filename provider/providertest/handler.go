package providertest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
	"github.com/agentsmith/agentsmith/provider/internal/wire"
)

// Handler serves p as an OpenAI-compatible endpoint, so that a test can drive a
// whole program through its real HTTP client. It answers any path that ends in
// /chat/completions, plainly or as a stream, and /embeddings if p is also a
// [provider.Embedder]. It checks no key.
//
// An error of one of package provider's kinds gets the status that stands for
// it. Any other, such as [ErrExhausted], gets 400, so that it is not retried.
// The protocol has no place for a reply's Origin: a client sees a live model.
func Handler(p provider.Provider) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		embedder, embeds := p.(provider.Embedder)
		embeds = embeds && strings.HasSuffix(r.URL.Path, "/embeddings")
		if r.Method != http.MethodPost || !embeds && !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			writeJSON(w, http.StatusNotFound, fields{"error": fields{"message": "no such endpoint"}})
			return
		}
		var body request
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 64<<20)).Decode(&body)
		if err == nil && embeds {
			err = serveEmbeddings(w, r, embedder, body)
		} else if err == nil {
			err = serveChat(w, r, p, body)
		}
		if err != nil {
			writeError(w, err)
		}
	})
}

type fields = map[string]any

// A request is the body of a chat or an embeddings request.
type request struct {
	Model    string
	Messages []wire.Message
	Tools    []struct {
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	provider.Sampling          // whose fields have the protocol's names, but for the effort
	Effort              string `json:"reasoning_effort"`
	Stop, Input         texts
	Stream              bool
	Format              struct {
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
}

// texts is a list of strings, or one string.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]string)(t))
}

func (r request) chat() provider.Request {
	req := provider.Request{
		MaxTokens: cmp.Or(r.MaxTokens, r.MaxCompletionTokens),
		Stop:      r.Stop,
		Schema:    r.Format.JSONSchema.Schema,
		Sampling:  provider.Sampling{Temperature: r.Temperature, TopP: r.TopP, Seed: r.Seed, Effort: r.Effort},
	}
	for _, m := range r.Messages {
		message := provider.Message{Role: m.Role, CallID: m.CallID}
		message.Text, message.Reasoning = m.Parts()
		for _, c := range m.Calls {
			message.Calls = append(message.Calls, provider.Call{ID: c.ID, Name: c.Function.Name, Args: chat.Args(string(c.Function.Arguments))})
		}
		req.Messages = append(req.Messages, message)
	}
	for _, t := range r.Tools {
		req.Tools = append(req.Tools, provider.ToolSpec{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
	}
	return req
}

// serveChat sends a stream line by line, but only once the reply is whole, so that
// a failure still gets its status.
func serveChat(w http.ResponseWriter, r *http.Request, p provider.Provider, body request) error {
	reply, err := p.Complete(r.Context(), body.chat())
	if err != nil {
		return err
	}
	choice := newChoice(reply)
	whole := wire.Completion{ID: "chatcmpl-" + chat.NewID(), Object: "chat.completion", Model: cmp.Or(body.Model, reply.Model)}
	whole.Choices, whole.Usage = []*wire.Choice{choice}, newUsage(reply.Usage)
	if !body.Stream {
		writeJSON(w, http.StatusOK, whole)
		return nil
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choices []*wire.Choice, usage wire.Usage) {
		event := wire.Completion{ID: whole.ID, Object: "chat.completion.chunk", Model: whole.Model, Choices: choices, Usage: usage}
		data, _ := json.Marshal(event) // holds only strings and numbers
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(m wire.Message) { send([]*wire.Choice{{Delta: &m}}, nil) }
	delta(wire.Message{Role: provider.RoleAssistant})
	for line := range strings.Lines(reply.Message.Reasoning) {
		delta(wire.Message{ReasoningContent: line})
	}
	for line := range strings.Lines(reply.Message.Text) {
		delta(wire.Message{Content: line})
	}
	for _, call := range choice.Message.Calls {
		delta(wire.Message{Calls: []wire.Call{call}})
	}
	send([]*wire.Choice{{Delta: &wire.Message{}, Finish: choice.Finish}}, nil)
	send([]*wire.Choice{}, whole.Usage)
	fmt.Fprint(w, "data: [DONE]\n\n")
	return nil
}

// newChoice writes a reply as OpenAI does. Being cut off wins over having calls.
func newChoice(reply provider.Reply) *wire.Choice {
	m := &wire.Message{Role: provider.RoleAssistant, Content: reply.Message.Text}
	if reply.Message.Reasoning != "" {
		m.ReasoningContent = reply.Message.Reasoning
	}
	finish := "stop"
	for i, c := range reply.Message.Calls {
		call := wire.Call{Index: &i, ID: cmp.Or(c.ID, chat.NewID()), Type: "function", Function: wire.Function{Name: c.Name}}
		_ = call.Function.Arguments.UnmarshalJSON(c.Args) // a string stands for broken arguments
		m.Calls = append(m.Calls, call)
		finish = "tool_calls"
	}
	cut := map[provider.Finish]string{provider.FinishLength: "length", provider.FinishFilter: "content_filter"}
	return &wire.Choice{Message: m, Finish: cmp.Or(cut[reply.Finish], finish)}
}

// newUsage writes u as OpenAI does, with the cost where OpenRouter has it.
func newUsage(u provider.Usage) wire.Usage {
	out := wire.Usage{
		"prompt_tokens": u.Input, "completion_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"prompt_tokens_details":     fields{"cached_tokens": u.Cached},
		"completion_tokens_details": fields{"reasoning_tokens": u.Reasoning},
	}
	if u.Dollars != nil {
		out["cost"] = *u.Dollars
	}
	return out
}

func serveEmbeddings(w http.ResponseWriter, r *http.Request, e provider.Embedder, body request) error {
	out, err := e.Embed(r.Context(), provider.EmbedRequest{Texts: body.Input})
	if err != nil {
		return err
	}
	var data []wire.Embedding
	for i, vector := range out.Vectors {
		data = append(data, wire.Embedding{Object: "embedding", Index: i, Vector: vector})
	}
	writeJSON(w, http.StatusOK, fields{"object": "list", "model": body.Model, "data": data, "usage": newUsage(out.Usage)})
	return nil
}

// writeError gives err the status and the code from which a client reads its kind again.
func writeError(w http.ResponseWriter, err error) {
	status, code := http.StatusBadRequest, "invalid_request_error"
	switch {
	case errors.Is(err, provider.ErrRateLimit):
		status, code = http.StatusTooManyRequests, "rate_limit_exceeded"
	case errors.Is(err, provider.ErrQuota):
		status, code = http.StatusTooManyRequests, "insufficient_quota"
	case errors.Is(err, provider.ErrAuth):
		status, code = http.StatusUnauthorized, "invalid_api_key"
	case errors.Is(err, provider.ErrOverflow):
		code = "context_length_exceeded"
	case errors.Is(err, provider.ErrTransient):
		status, code = http.StatusServiceUnavailable, "server_error"
	}
	writeJSON(w, status, fields{"error": fields{"message": err.Error(), "code": code}})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
