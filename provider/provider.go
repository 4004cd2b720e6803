package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// A Provider answers a conversation with a model's next message.
// Implementations are safe for concurrent use.
type Provider interface {
	// Complete returns the model's reply. When it fails, the Reply still
	// reports the attempts, usage and waiting time that the call cost.
	Complete(context.Context, Request) (Reply, error)
}

// Func adapts an ordinary function to [Provider].
type Func func(context.Context, Request) (Reply, error)

// Complete calls f.
func (f Func) Complete(ctx context.Context, req Request) (Reply, error) { return f(ctx, req) }

// A Request asks for the next message of a conversation.
type Request struct {
	Messages []Message `json:"messages"`
	// Tools are offered to the model as native functions.
	Tools []ToolSpec `json:"tools,omitempty"`
	// MaxTokens caps the output, reasoning included. Zero leaves the choice to
	// the provider.
	MaxTokens int `json:"max_tokens,omitempty"`
	// Stop lists text at which the reply ends. The text itself is left out.
	Stop []string `json:"stop,omitempty"`
	// Schema is a JSON Schema that the reply's text should follow.
	Schema   json.RawMessage `json:"schema,omitempty"`
	Sampling Sampling        `json:"sampling,omitzero"`

	// OnDelta, if set, receives the reply piece by piece as it arrives.
	OnDelta func(Delta) `json:"-"`
	// OnWait, if set, is called before each pause between attempts.
	OnWait func(Wait) `json:"-"`
}

// Sampling holds the settings that shape a reply. Unset fields are not sent.
type Sampling struct {
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
	Seed        *int64   `json:"seed,omitempty"`
	// Effort is the reasoning effort, such as "low" or "high".
	Effort string `json:"effort,omitempty"`
}

// A Delta is a piece of a streamed reply.
type Delta struct {
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	// Restart reports that an attempt broke: the pieces so far are void.
	Restart bool `json:"restart,omitempty"`
}

// A Wait is a pause that a provider is about to take.
type Wait struct {
	// Duration is the longest that the pause lasts.
	Duration time.Duration
	// Cause is the failure that led to it. It matches [ErrRateLimit] when the
	// pause counts toward [Reply.Waited].
	Cause error
}

// A Reply is a model's message and what it took to get it.
type Reply struct {
	Message Message `json:"message"`
	Finish  Finish  `json:"finish,omitempty"`
	// Overrun is the rest of a whole reply, from the stop text on, when the
	// server did not stop there itself. An extractor reads it, since a stop text
	// may stand inside a string or in reasoning.
	Overrun string `json:"overrun,omitempty"`
	// Usage sums all attempts.
	Usage Usage `json:"usage"`
	// AttemptInput is the input of one attempt, if Usage sums that of several. A price
	// can depend on it.
	AttemptInput int `json:"attempt_input,omitempty"`
	// Model and URL name what answered. URL holds no credentials.
	Model string `json:"model,omitempty"`
	URL   string `json:"url,omitempty"`
	// AnsweredBy is the server's own name for the model that answered, if that is not
	// Model: a dated version of it, or the model that a router chose.
	AnsweredBy string `json:"answered_by,omitempty"`
	// ContextTokens is the most input that the model takes in one request, or 0 if
	// that is unknown. A call that fails with [ErrOverflow] may report it too.
	ContextTokens int `json:"context_tokens,omitempty"`
	// MaxImages is the most images that the model takes in one request, if a refusal has
	// revealed such a limit. The provider then sends the latest.
	MaxImages int `json:"max_images,omitempty"`
	// Allowance is the tightest limit on the key's input tokens that the last response
	// named, if any. It describes the key and not the reply, so it is not stored.
	Allowance Allowance `json:"-"`
	// Attempts counts the requests sent, retries included.
	Attempts int `json:"attempts"`
	// Latency is the time that the call took, less Waited.
	Latency time.Duration `json:"latency_ns,omitempty"`
	// FirstToken is the time to the first piece of a streamed reply.
	FirstToken time.Duration `json:"first_token_ns,omitempty"`
	// Waited is the time spent waiting on rate limits.
	Waited time.Duration `json:"waited_ns,omitempty"`
	// Origin is empty when a live model answered.
	Origin Origin `json:"origin,omitempty"`
	// Warnings tell the operator, not the model, what was adjusted or looks
	// wrong: a dropped parameter, a prompt that the server cut.
	Warnings []string `json:"warnings,omitempty"`
}

// An Allowance is the number of tokens that a key may send within a window of time.
// No wait makes room for a request that holds more.
type Allowance struct {
	Tokens int
	// Window is "minute", "hour", "day" or "month".
	Window string
}

// attemptInput returns the length of the request that r answers.
func (r Reply) attemptInput() int { return cmp.Or(r.AttemptInput, r.Usage.Input) }

// Finish says why a reply ended.
type Finish string

// The reasons for which a reply ends.
const (
	FinishStop   Finish = "stop"   // the model ended it, or reached a stop text
	FinishLength Finish = "length" // the output limit cut it
	FinishCalls  Finish = "calls"  // it ends in native tool calls
	FinishFilter Finish = "filter" // the provider withheld the rest
	// FinishMalformed ends a reply in which the model began a tool call that the
	// provider could not read, or had not offered. The call is lost, and a model that is
	// told so can write it again.
	FinishMalformed Finish = "malformed"
)

// Origin labels a reply that did not come from a live model.
type Origin string

// The origins other than a live model.
const (
	OriginScript Origin = "scripted"
	OriginReplay Origin = "replayed"
)

// An Embedder turns texts into vectors.
// Implementations are safe for concurrent use.
type Embedder interface {
	Embed(context.Context, EmbedRequest) (Embeddings, error)
}

// An EmbedRequest asks for one vector for each text.
type EmbedRequest struct {
	Texts []string
}

// Embeddings holds one vector for each text of a request, in its order.
type Embeddings struct {
	Vectors [][]float32
	Model   string
	Usage   Usage
}
