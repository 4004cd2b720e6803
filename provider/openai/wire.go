package openai

import (
	"cmp"
	"encoding/json"

	"github.com/agentsmith/agentsmith/provider"
)

// A completion is a whole response or one event of a stream.
type completion struct {
	Choices []*struct {
		Message *wireMessage    `json:"message"`
		Delta   *wireMessage    `json:"delta"`
		Finish  string          `json:"finish_reason"`
		Error   json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *wireUsage `json:"usage"`
	Groq  struct {
		Usage *wireUsage      `json:"usage"`
		Error json.RawMessage `json:"error"`
	} `json:"x_groq"`
	Error  json.RawMessage `json:"error"`
	Object string          `json:"object"`
}

type wireMessage struct {
	Content          any               `json:"content"`
	Refusal          string            `json:"refusal"`
	Reasoning        any               `json:"reasoning"`
	ReasoningContent any               `json:"reasoning_content"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ExtraContent     json.RawMessage   `json:"extra_content"`
	ToolCalls        []wireCall        `json:"tool_calls"`
	FunctionCall     *wireFunction     `json:"function_call"`
}

type wireCall struct {
	Index        *int            `json:"index"`
	ID           string          `json:"id"`
	Function     wireFunction    `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

type wireFunction struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// arguments returns the arguments' text, whether they came as a string or not.
func (f wireFunction) arguments() string {
	var text string
	if json.Unmarshal(f.Arguments, &text) != nil {
		return string(f.Arguments)
	}
	return text
}

type wireUsage struct {
	Prompt        count `json:"prompt_tokens"`
	Completion    count `json:"completion_tokens"`
	Input         count `json:"input_tokens"`
	Output        count `json:"output_tokens"`
	Total         count `json:"total_tokens"`
	Cached        count `json:"cached_tokens"`
	CacheHits     count `json:"prompt_cache_hit_tokens"`
	Reasoning     count `json:"reasoning_tokens"`
	PromptDetails struct {
		Cached count `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning count `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	Cost any `json:"cost"`
}

// A count is a number of tokens. Anything but a sane number reads as 0.
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		if n, err := number.Float64(); err == nil && n > 0 && n < 1e9 {
			*c = count(n)
		}
	}
	return nil
}

func (w *wireUsage) usage() provider.Usage {
	u := provider.Usage{
		Input:     int(cmp.Or(w.Prompt, w.Input)),
		Output:    int(cmp.Or(w.Completion, w.Output)),
		Cached:    int(cmp.Or(w.PromptDetails.Cached, w.Cached, w.CacheHits)),
		Reasoning: int(cmp.Or(w.CompletionDetails.Reasoning, w.Reasoning)),
	}
	// Google bills thinking as output but shows it only in the total.
	if hidden := int(w.Total) - u.Input - u.Output; hidden > 0 && u.Input > 0 {
		if u.Output > 0 {
			u.Reasoning = cmp.Or(u.Reasoning, hidden)
		}
		u.Output += hidden
	}
	if dollars, ok := w.Cost.(float64); ok && dollars >= 0 {
		u.Dollars = &dollars
	}
	return u
}

// present reports whether a field holds something.
func present(raw json.RawMessage) bool {
	switch string(raw) {
	case "", "null", "{}", `""`, "false":
		return false
	}
	return true
}

// walkContent passes the text of content, a string or a list of parts, to write,
// and its thinking to think. It skips parts of other types.
func walkContent(content any, write, think func(string)) {
	switch v := content.(type) {
	case string:
		write(v)
	case []any:
		for _, part := range v {
			walkContent(part, write, think)
		}
	case map[string]any:
		switch v["type"] {
		case "text", "output_text", nil:
			walkContent(v["text"], write, think)
		case "thinking", "reasoning":
			walkContent([]any{v["thinking"], v["reasoning"], v["text"]}, think, think)
		}
	}
}
