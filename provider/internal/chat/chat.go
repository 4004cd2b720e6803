// Package chat holds the rules about messages that every provider shares.
package chat

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// idLength is the length of the only form of call id that Mistral accepts.
const idLength = 9

// NewID returns a call id that every provider accepts: nine letters and digits.
func NewID() string { return rand.Text()[:idLength] }

// PortableID returns an id of the form of [NewID] that depends only on id.
func PortableID(id string) string {
	if len(id) == idLength && !strings.ContainsFunc(id, notAlphanumeric) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return base32.StdEncoding.EncodeToString(sum[:])[:idLength]
}

func notAlphanumeric(r rune) bool {
	return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// Args turns the arguments that a model wrote into valid JSON.
func Args(text string) json.RawMessage {
	text = strings.TrimSpace(text)
	if text == "" || text == "null" {
		return json.RawMessage("{}")
	}
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

// Tidy returns a copy of messages that strict servers accept: no turn is
// empty, every call has an id and an object for arguments, and every result
// names its call. It gives the same result for the same prefix.
func Tidy(messages []provider.Message) []provider.Message {
	messages = slices.Clone(messages)
	var unnamed []string
	for i := range messages {
		m := &messages[i]
		if strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 {
			m.Text = "(empty)"
		}
		if m.Role == provider.RoleTool && m.CallID == "" && len(unnamed) > 0 {
			m.CallID, unnamed = unnamed[0], unnamed[1:]
		}
		m.Calls = slices.Clone(m.Calls)
		for j := range m.Calls {
			c := &m.Calls[j]
			if c.ID == "" {
				c.ID = PortableID(fmt.Sprint(i, "/", j))
				unnamed = append(unnamed, c.ID)
			}
			if !strings.HasPrefix(strings.TrimSpace(string(c.Args)), "{") {
				c.Args = json.RawMessage("{}")
			}
		}
	}
	return messages
}

// WithSchema returns messages with a request for JSON that follows schema, for
// models that cannot be held to one.
func WithSchema(messages []provider.Message, schema json.RawMessage) []provider.Message {
	messages = slices.Clone(messages)
	if len(messages) > 0 {
		messages[0].Text += SchemaPrompt(schema)
	}
	return messages
}

// SchemaPrompt is the text that [WithSchema] appends to the first message.
func SchemaPrompt(schema json.RawMessage) string {
	return "\n\nReply with JSON only, following this JSON Schema:\n" + string(schema)
}

// InputTokens estimates the size of a request.
func InputTokens(req provider.Request) int {
	n := 0
	for _, m := range req.Messages {
		m.Reasoning = "" // rarely sent back
		n += tokens.PerMessage + OutputTokens(m)
	}
	for _, t := range req.Tools {
		n += tokens.Estimate(t.Name) + tokens.Estimate(t.Description) + tokens.Estimate(string(t.Schema))
	}
	return n
}

// OutputTokens estimates what it took to write m, its reasoning included.
func OutputTokens(m provider.Message) int {
	n := tokens.Estimate(m.Text) + tokens.Estimate(m.Reasoning)
	for _, c := range m.Calls {
		n += tokens.Estimate(c.Name) + tokens.Estimate(string(c.Args))
	}
	return n
}

// Complete fills the counts that u lacks with estimates, and flags them.
func Complete(u provider.Usage, req provider.Request, reply provider.Message) provider.Usage {
	if u.Input <= 0 {
		u.Input, u.Estimated = InputTokens(req), true
	}
	if u.Output <= 0 {
		u.Output, u.Reasoning = OutputTokens(reply), tokens.Estimate(reply.Reasoning)
		u.Estimated = u.Estimated || u.Output > 0
	}
	return u
}

// Finish reads a provider's word for why a reply ended.
func Finish(reason string, calls bool) provider.Finish {
	reason = strings.ToLower(reason)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(reason, w) })
	}
	switch {
	case has("length", "max_tokens", "maxtokens", "max_output", "context_window"):
		return provider.FinishLength
	case has("filter", "safety", "recitation", "refusal", "prohibited", "blocklist"):
		return provider.FinishFilter
	case calls:
		return provider.FinishCalls
	}
	return provider.FinishStop
}
