// Package langchain makes any langchaingo model a [provider.Provider].
//
// It reaches what package openai cannot, such as Anthropic's own API or Bedrock.
// It makes one attempt for each request and does what langchaingo allows: the
// kind of an error is read from its text, and most models send an unset
// temperature as 0. For an OpenAI-compatible endpoint, use package openai.
package langchain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tmc/langchaingo/llms"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
	"github.com/agentsmith/agentsmith/provider/internal/convert"
)

// New returns model as a provider. Its replies carry name as their model's. The
// options apply to every call, and a request's own settings win over them.
func New(name string, model llms.Model, options ...llms.CallOption) provider.Provider {
	return &adapter{name, model, slices.Clone(options)}
}

type adapter struct {
	name    string
	model   llms.Model
	options []llms.CallOption
}

func (a *adapter) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	reply := provider.Reply{Model: a.name}
	req.Messages = chat.Tidy(req.Messages)
	if len(req.Schema) > 0 {
		req.Messages = chat.WithSchema(req.Messages, req.Schema)
	}
	messages, err := convert.Messages(oneCallEach(req.Messages))
	if err != nil {
		return reply, err
	}
	options, err := requestOptions(req)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return reply, err
	}
	start := time.Now()
	stream := chat.Splitter{Stop: req.Stop, OnDelta: req.OnDelta}
	streams := req.OnDelta != nil && len(req.Tools) == 0 // calls would arrive as text
	if streams {
		options = append(options, llms.WithStreamingFunc(func(ctx context.Context, piece []byte) error {
			if reply.FirstToken == 0 && len(piece) > 0 {
				reply.FirstToken = max(time.Since(start), 1)
			}
			stream.Write(string(piece))
			return ctx.Err()
		}))
	}
	resp, err := a.generate(ctx, messages, slices.Concat(a.options, options))
	reply.Attempts, reply.Latency = 1, time.Since(start)
	if err != nil {
		return reply, fmt.Errorf("%s: %w", a.name, err)
	}
	if stream.Flush(); reply.FirstToken > 0 {
		req.OnDelta = nil // the caller has seen the text
	}
	fill(&reply, req, resp)
	return reply, nil
}

// generate calls the model. A cancelled stream often comes back as partial text
// with no error, and an odd response as a panic.
func (a *adapter) generate(ctx context.Context, messages []llms.MessageContent, options []llms.CallOption) (resp *llms.ContentResponse, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: langchaingo panicked: %v", provider.ErrTransient, cause)
		}
	}()
	resp, err = a.model.GenerateContent(ctx, messages, options...)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("%w: %w", kind(err), keyless{err})
	case resp == nil || !slices.ContainsFunc(resp.Choices, func(c *llms.ContentChoice) bool { return c != nil }):
		return nil, fmt.Errorf("%w: the response has no choices", provider.ErrTransient)
	}
	return resp, nil
}

func fill(reply *provider.Reply, req provider.Request, resp *llms.ContentResponse) {
	m, finish := convert.Reply(resp)
	reply.Usage = chat.Complete(usage(resp), req, m)
	whole := chat.Splitter{Stop: req.Stop, OnDelta: req.OnDelta}
	whole.Think(m.Reasoning)
	whole.Write(m.Text)
	whole.Flush()
	m.Text, m.Reasoning = whole.Text(), whole.Reasoning()
	if finish == provider.FinishStop {
		reply.Overrun = whole.Overrun()
	} else if whole.Stopped() && len(m.Calls) == 0 {
		finish = provider.FinishStop
	}
	reply.Message, reply.Finish = m, finish
	if req.Sampling.Effort != "" {
		reply.Warnings = []string{"langchaingo has no reasoning effort, so it was not sent; pass its thinking options to langchain.New"}
	}
}

// oneCallEach gives the text and each call of a message a message of its own,
// with each result after its call. Several of langchaingo's models send only
// the first part of a message.
func oneCallEach(messages []provider.Message) (out []provider.Message) {
	for i := 0; i < len(messages); i++ {
		m := messages[i]
		if m.Text != "" {
			out = append(out, provider.Message{Role: m.Role, Text: m.Text, CallID: m.CallID})
		}
		if len(m.Calls) == 0 {
			continue
		}
		first := i + 1
		for i+1 < len(messages) && messages[i+1].Role == provider.RoleTool {
			i++
		}
		for _, call := range m.Calls {
			out = append(out, provider.Message{Role: m.Role, Calls: []provider.Call{call}})
			for _, result := range messages[first : i+1] {
				if result.CallID == call.ID {
					out = append(out, result)
				}
			}
		}
	}
	return out
}

func requestOptions(req provider.Request) (options []llms.CallOption, err error) {
	tools, err := convert.Tools(req.Tools)
	if err != nil {
		return nil, err
	}
	for _, t := range tools {
		var schema map[string]any // Google's model takes no other type
		if err := json.Unmarshal(t.Function.Parameters.(json.RawMessage), &schema); err != nil {
			return nil, fmt.Errorf("%w: the schema of tool %s: %w", provider.ErrBadRequest, t.Function.Name, err)
		}
		t.Function.Parameters = schema
	}
	if len(tools) > 0 {
		options = append(options, llms.WithTools(tools))
	}
	if req.MaxTokens > 0 {
		options = append(options, llms.WithMaxTokens(req.MaxTokens))
	}
	if len(req.Stop) > 0 {
		options = append(options, llms.WithStopWords(req.Stop))
	}
	if len(req.Schema) > 0 {
		options = append(options, llms.WithJSONMode())
	}
	if t := req.Sampling.Temperature; t != nil {
		options = append(options, llms.WithTemperature(*t))
	}
	if p := req.Sampling.TopP; p != nil {
		options = append(options, llms.WithTopP(*p))
	}
	if seed := req.Sampling.Seed; seed != nil {
		options = append(options, llms.WithSeed(int(*seed)))
	}
	return options, nil
}
