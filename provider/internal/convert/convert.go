// Package convert translates between this library's types and langchaingo's.
package convert

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tmc/langchaingo/llms"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
)

// Messages translates a conversation, one message for one.
func Messages(messages []provider.Message) ([]llms.MessageContent, error) {
	if len(messages) == 0 {
		return nil, fmt.Errorf("%w: the request has no messages", provider.ErrBadRequest)
	}
	out := make([]llms.MessageContent, len(messages))
	names := map[string]string{}
	for i, m := range messages {
		switch m.Role {
		case provider.RoleSystem:
			out[i] = llms.TextParts(llms.ChatMessageTypeSystem, m.Text)
		case provider.RoleUser:
			out[i] = llms.TextParts(llms.ChatMessageTypeHuman, m.Text)
		case provider.RoleAssistant:
			out[i] = assistant(m)
			for _, c := range m.Calls {
				names[c.ID] = c.Name
			}
		case provider.RoleTool:
			result := llms.ToolCallResponse{ToolCallID: m.CallID, Name: names[m.CallID], Content: m.Text}
			out[i] = llms.MessageContent{Role: llms.ChatMessageTypeTool, Parts: []llms.ContentPart{result}}
		default:
			return nil, fmt.Errorf("%w: message %d has the unknown role %q", provider.ErrBadRequest, i+1, m.Role)
		}
	}
	return out, nil
}

func assistant(m provider.Message) llms.MessageContent {
	out := llms.MessageContent{Role: llms.ChatMessageTypeAI}
	if m.Text != "" {
		out.Parts = append(out.Parts, llms.TextPart(m.Text))
	}
	for _, c := range m.Calls {
		function := &llms.FunctionCall{Name: c.Name, Arguments: string(c.Args)}
		out.Parts = append(out.Parts, llms.ToolCall{ID: c.ID, Type: "function", FunctionCall: function})
	}
	return out
}

// Tools translates tools. Their parameters are of type [json.RawMessage].
func Tools(specs []provider.ToolSpec) ([]llms.Tool, error) {
	var tools []llms.Tool
	for _, t := range specs {
		if len(t.Schema) == 0 {
			t.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		if !json.Valid(t.Schema) {
			return nil, fmt.Errorf("%w: the schema of tool %s is not JSON", provider.ErrBadRequest, t.Name)
		}
		function := &llms.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Schema}
		tools = append(tools, llms.Tool{Type: "function", Function: function})
	}
	return tools, nil
}

// Reply translates a response. It joins the choices, because some of
// langchaingo's models return each block of one message as a choice.
func Reply(resp *llms.ContentResponse) (provider.Message, provider.Finish) {
	m := provider.Message{Role: provider.RoleAssistant}
	reason := ""
	for _, choice := range resp.Choices {
		if choice == nil {
			continue
		}
		m.Text += choice.Content
		m.Reasoning += choice.ReasoningContent
		reason = cmp.Or(choice.StopReason, reason)
		calls := choice.ToolCalls
		if len(calls) == 0 {
			calls = []llms.ToolCall{{FunctionCall: choice.FuncCall}}
		}
		for _, c := range calls {
			if f := c.FunctionCall; f != nil {
				m.Calls = append(m.Calls, provider.Call{ID: cmp.Or(c.ID, chat.NewID()), Name: f.Name, Args: chat.Args(f.Arguments)})
			}
		}
	}
	return m, chat.Finish(reason, len(m.Calls) > 0)
}
