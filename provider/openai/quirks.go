package openai

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

// quirks holds what a model's refusals have taught. A call tries a change on
// its own copy, and the client keeps it only once it has led to a reply.
type quirks struct {
	dropped          []string // fields that are not sent
	completionTokens bool     // the cap is called max_completion_tokens
	swapped          bool     // the other name was refused
	maxTokens        int      // the highest cap that the model takes
	randomSeed       bool     // the seed is called random_seed
	jsonObject       bool     // a schema goes in the prompt
	stopsInReasoning bool
	shortIDs         bool
	wantsReasoning   bool
	wantsSignature   bool
	wantsContent     bool // even beside calls
}

func (q quirks) maxTokensField() string {
	if q.completionTokens {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

func (c *Client) learned() quirks {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := c.quirks
	q.dropped = slices.Clone(q.dropped)
	return q
}

// learn adds q to what the client knows, which other calls may have added to.
func (c *Client) learn(q quirks) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := &c.quirks
	k.dropped = slices.Compact(slices.Sorted(slices.Values(slices.Concat(k.dropped, q.dropped))))
	if q.swapped {
		k.completionTokens, k.swapped = q.completionTokens, true
	}
	if q.maxTokens > 0 {
		k.maxTokens = q.maxTokens
	}
	k.jsonObject = k.jsonObject || q.jsonObject
	k.stopsInReasoning = k.stopsInReasoning || q.stopsInReasoning
	k.shortIDs = k.shortIDs || q.shortIDs
	k.wantsReasoning = k.wantsReasoning || q.wantsReasoning
	k.wantsSignature = k.wantsSignature || q.wantsSignature
	k.wantsContent = k.wantsContent || q.wantsContent
}

var (
	// optional matches the fields without which a request still makes sense.
	optional = regexp.MustCompile(`\b(?:stop|temperature|top_p|(?:random_)?seed|reasoning_effort|stream(?:_options)?|response_format|` +
		`max_(?:completion_)?tokens|reasoning_(?:content|details))\b`)
	refusal = regexp.MustCompile(`support|unknown|unrecognized|unexpected|not (?:permitted|allowed|enabled|available|accepted)|` +
		`invalid|forbidden|extra|only|must be|should be|cannot|deprecated|unavailable`)
	// synonyms turns the words that servers use for a field into its name.
	synonyms = strings.NewReplacer("stop_sequences", "stop", "stopsequences", "stop", "json_schema", "response_format",
		"json mode", "response_format", "response format", "response_format", "structured output", "response_format ",
		"include_usage", "stream_options", "streaming", "stream", "reasoning effort", "reasoning_effort",
		"reasoning.effort", "reasoning_effort", "support thinking", "support reasoning_effort", "topp", "top_p")
)

// adapt changes the request in answer to f, and reports whether it did. Every
// change can be made only once or a few times, so the attempts are bounded.
func (x *exchange) adapt(f *failure) bool {
	if x.lowerCap(f) {
		return true
	}
	return errors.Is(f.err, provider.ErrBadRequest) && (x.supply(f) || x.drop(f))
}

// supply adds to the history what the server misses in it.
func (x *exchange) supply(f *failure) bool {
	prose := f.prose()
	missed := containsAny(prose, "missing", "required", "passed back")
	var quirk *bool
	switch {
	case missed && strings.Contains(prose, "reasoning_content"):
		quirk = &x.quirks.wantsReasoning
	case missed && containsAny(prose, "thought_signature", "thought signature"):
		quirk = &x.quirks.wantsSignature
	case missed && strings.Contains(prose, "content") && bytes.Contains(x.sent["messages"], []byte(`"tool_calls"`)):
		quirk = &x.quirks.wantsContent
	case containsAny(prose, "tool call id", "tool_call_id", "].id'") && containsAny(prose, "length", "too long"):
		quirk = &x.quirks.shortIDs
	}
	if quirk == nil || *quirk {
		return false
	}
	*quirk = true
	return true
}

// drop leaves out the field that the server refuses, or uses its other form.
func (x *exchange) drop(f *failure) bool {
	text := f.param
	if prose := f.prose(); refusal.MatchString(f.codes + prose) {
		text += " " + prose
	}
	names := optional.FindAllString(synonyms.Replace(text), -1)
	i := slices.IndexFunc(names, x.wasSent)
	if i < 0 {
		return false
	}
	switch q := &x.quirks; {
	case names[i] == q.maxTokensField() && !q.swapped:
		q.completionTokens, q.swapped = !q.completionTokens, true
	case names[i] == "response_format" && !q.jsonObject:
		q.jsonObject = true
	default:
		q.dropped = append(q.dropped, names[i])
	}
	return true
}

func (x *exchange) wasSent(name string) bool {
	if x.extra[name] != nil || slices.Contains(x.quirks.dropped, name) {
		return false
	}
	return x.sent[name] != nil || bytes.Contains(x.sent["messages"], []byte(`"`+name+`":`))
}

// dropWarnings names what the request asked for and did not get.
func (x *exchange) dropWarnings() (warnings []string) {
	asked := x.parameters()
	for _, name := range x.quirks.dropped {
		if _, ok := asked[name]; ok && name != "stream_options" {
			warnings = append(warnings, fmt.Sprintf("%s refuses %s, so it was not sent", x.config.Model, name))
		}
	}
	if x.quirks.jsonObject && len(x.req.Schema) > 0 {
		warnings = append(warnings, x.config.Model+" refuses a JSON Schema, so the prompt asked for it")
	}
	return warnings
}
