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
		var body wireRequest
		embedder, embeds := p.(provider.Embedder)
		embeds = embeds && strings.HasSuffix(r.URL.Path, "/embeddings")
		if r.Method != http.MethodPost || !embeds && !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			writeJSON(w, http.StatusNotFound, fields{"error": fields{"message": "no such endpoint"}})
		} else if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 64<<20)).Decode(&body); err != nil {
			writeError(w, err)
		} else if embeds {
			serveEmbeddings(w, r, embedder, body)
		} else if body.Stream {
			serveStream(w, r, p, body)
		} else {
			serveWhole(w, r, p, body)
		}
	})
}

func serveWhole(w http.ResponseWriter, r *http.Request, p provider.Provider, body wireRequest) {
	reply, err := p.Complete(r.Context(), body.request())
	if err != nil {
		writeError(w, err)
		return
	}
	choice := fields{"index": 0, "message": messageFields(reply.Message), "finish_reason": finishReason(reply)}
	writeJSON(w, http.StatusOK, fields{
		"id": "chatcmpl-" + chat.NewID(), "object": "chat.completion", "model": cmp.Or(body.Model, reply.Model),
		"choices": []fields{choice}, "usage": usageFields(reply.Usage),
	})
}

// serveStream sends the reply line by line once it is whole.
func serveStream(w http.ResponseWriter, r *http.Request, p provider.Provider, body wireRequest) {
	reply, err := p.Complete(r.Context(), body.request())
	if err != nil {
		writeError(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	id := "chatcmpl-" + chat.NewID()
	send := func(event fields) {
		event["id"], event["object"], event["model"] = id, "chat.completion.chunk", cmp.Or(body.Model, reply.Model)
		data, _ := json.Marshal(event) // holds only strings and numbers
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(d fields) { send(fields{"choices": []fields{{"index": 0, "delta": d}}}) }
	delta(fields{"role": "assistant"})
	for line := range strings.Lines(reply.Message.Reasoning) {
		delta(fields{"reasoning_content": line})
	}
	for line := range strings.Lines(reply.Message.Text) {
		delta(fields{"content": line})
	}
	for _, call := range callFields(reply.Message.Calls) {
		delta(fields{"tool_calls": []fields{call}})
	}
	send(fields{"choices": []fields{{"index": 0, "delta": fields{}, "finish_reason": finishReason(reply)}}})
	send(fields{"choices": []fields{}, "usage": usageFields(reply.Usage)})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func serveEmbeddings(w http.ResponseWriter, r *http.Request, e provider.Embedder, body wireRequest) {
	out, err := e.Embed(r.Context(), provider.EmbedRequest{Texts: body.Input})
	if err != nil {
		writeError(w, err)
		return
	}
	var data []fields
	for i, vector := range out.Vectors {
		data = append(data, fields{"object": "embedding", "index": i, "embedding": vector})
	}
	writeJSON(w, http.StatusOK, fields{"object": "list", "model": body.Model, "data": data, "usage": usageFields(out.Usage)})
}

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

func writeJSON(w http.ResponseWriter, status int, body fields) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}
