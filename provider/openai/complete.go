package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tmc/langchaingo/llms"
	lcopenai "github.com/tmc/langchaingo/llms/openai"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
	"github.com/agentsmith/agentsmith/provider/internal/convert"
)

// Complete returns the model's next message. It streams if req.OnDelta is set.
// The callbacks of req run on the calling goroutine.
func (c *Client) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	start := time.Now()
	req.Messages = chat.Tidy(req.Messages)
	x := &exchange{
		retrier:   retrier{Client: c, onWait: req.OnWait},
		req:       req,
		quirks:    c.learned(),
		maxTokens: cmp.Or(max(req.MaxTokens, 0), c.config.MaxTokens),
	}
	reply, err := x.generate(ctx)
	reply.Model, reply.URL = c.config.Model, c.url
	reply.Usage, reply.Attempts, reply.Warnings = x.usage, x.attempts, append(x.dropWarnings(), x.warnings...)
	reply.Waited, reply.Latency = x.waited, time.Since(start)-x.waited
	return reply, err
}

// An exchange is one call of Complete. It is langchaingo's HTTP client for that
// call, and keeps what langchaingo would lose.
type exchange struct {
	retrier
	req provider.Request

	body      object // as langchaingo wrote it
	sent      object // as the last attempt sent it
	quirks    quirks
	maxTokens int
	lowered   int  // times that maxTokens was lowered
	noStop    bool // a stop emptied the reply

	answer   *answer // of the last attempt
	usage    provider.Usage
	warnings []string
	err      error
}

func (x *exchange) generate(ctx context.Context) (provider.Reply, error) {
	messages, err := convert.Messages(x.req.Messages)
	if err != nil {
		return provider.Reply{}, err
	}
	tools, err := convert.Tools(x.req.Tools)
	if err != nil {
		return provider.Reply{}, err
	}
	// The placeholders keep langchaingo from reading keys in the environment
	// and from rewriting the conversation by the model's name.
	llm, err := lcopenai.New(lcopenai.WithHTTPClient(x), lcopenai.WithBaseURL(x.url),
		lcopenai.WithToken("unused"), lcopenai.WithModel("unused"))
	if err != nil {
		return provider.Reply{}, err
	}
	resp, err := llm.GenerateContent(ctx, messages, llms.WithTools(tools))
	if err != nil {
		return provider.Reply{}, cmp.Or(x.err, fmt.Errorf("%w: %w", provider.ErrBadRequest, err))
	}
	reply := provider.Reply{FirstToken: x.answer.firstToken, Overrun: x.answer.overrun}
	reply.Message, reply.Finish = convert.Reply(resp)
	reply.Message.State = x.answer.state(x.url)
	x.hideKeys(&reply)
	x.learn(x.quirks)
	return reply, nil
}

// Do sends langchaingo's request as often as it takes, and hands back the
// answer in the one form that langchaingo reads well.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	if err := json.NewDecoder(req.Body).Decode(&x.body); err != nil {
		return nil, err
	}
	if _, err := x.parameterFields(); err != nil {
		return nil, err
	}
	if x.err = x.run(req.Context(), x.try); x.err != nil {
		return nil, x.err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(x.answer.canonical()))}, nil
}

// try makes one attempt.
func (x *exchange) try(ctx context.Context, secret string) *failure {
	body, err := x.encode()
	if err != nil {
		return &failure{err: &Error{Kind: provider.ErrBadRequest, URL: x.url, Message: err.Error()}}
	}
	x.answer = newAnswer(x.req)
	f := x.receive(ctx, secret, body)
	if f != nil && x.salvage(f) {
		f = nil
	}
	used := x.answer.usage
	if f == nil || x.answer.begun() {
		used = chat.Complete(used, x.req, x.answer.message())
	}
	x.usage = x.usage.Add(used)
	if f == nil {
		f = x.inspect(used)
	} else {
		f.again = x.adapt(f)
	}
	if f != nil && x.answer.shown {
		x.req.OnDelta(provider.Delta{Restart: true})
	}
	return f
}

func (x *exchange) receive(ctx context.Context, secret string, body []byte) *failure {
	resp, f := x.post(ctx, "chat/completions", secret, body)
	if f != nil {
		return f
	}
	defer resp.Body.Close()
	err := x.answer.read(resp.Body)
	if inner, ok := errors.AsType[errorBody](err); ok {
		return x.refused(resp, inner)
	}
	if err != nil {
		return x.broken(err)
	}
	return nil
}

// salvage turns a refusal of the model's own output into a reply with that
// output as its text, so that the caller can read it or ask the model again.
func (x *exchange) salvage(f *failure) bool {
	if f.generation == nil && !containsAny(f.codes, "tool_use_failed", "output_parse_failed", "json_validate_failed") {
		return false
	}
	used := x.answer.usage
	if x.answer.shown {
		x.req.OnDelta(provider.Delta{Restart: true})
	}
	x.answer = newAnswer(x.req)
	x.answer.usage, x.answer.finish = used, "salvaged"
	if f.generation != nil {
		x.answer.content.Write(*f.generation)
	}
	x.answer.end()
	x.warn("the provider refused the model's output, which is passed on as text: %s", f.err.Message)
	return true
}

// inspect looks for trouble in a reply that the server calls a success.
func (x *exchange) inspect(used provider.Usage) *failure {
	m, finish := x.answer.message(), chat.Finish(x.answer.finish, false)
	if strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 {
		if x.sent["stop"] != nil && finish == provider.FinishStop && x.answer.finish != "salvaged" && !x.noStop {
			x.noStop = true
			x.quirks.stopsInReasoning = x.quirks.stopsInReasoning || m.Reasoning != "" || used.Reasoning > 0
			x.warn("a stop text emptied the reply, so the request was repeated without it")
			return &failure{err: &Error{Kind: provider.ErrTransient, URL: x.url}, again: true}
		}
		x.warn("the reply is empty: %s", whyEmpty(finish, m.Reasoning != "" || used.Reasoning > 0))
	}
	x.inspectInput(used.Input, len(m.Calls) > 0)
	return nil
}

// inspectInput warns if the server counted far fewer tokens than it was sent.
func (x *exchange) inspectInput(counted int, called bool) {
	messages := chat.InputTokens(provider.Request{Messages: x.req.Messages})
	tools := chat.InputTokens(provider.Request{Tools: x.req.Tools})
	switch {
	case messages >= 1000 && counted < messages*6/10:
		x.warn("the server counted %d tokens in a prompt of about %d, so it may have cut it; "+
			"for Ollama, raise OLLAMA_CONTEXT_LENGTH or set num_ctx in a Modelfile", counted, messages)
	case !called && tools >= max(messages, 200) && counted < messages+tools/5:
		x.warn("the server counted too few tokens to have shown the model its tools; its chat template may have no place for them")
	}
}

func whyEmpty(finish provider.Finish, reasoned bool) string {
	switch {
	case finish == provider.FinishFilter:
		return "the provider withheld it"
	case finish == provider.FinishLength:
		return "the output limit was reached before any text, most likely by reasoning"
	case reasoned:
		return "the model wrote only reasoning"
	}
	return "the model wrote nothing"
}

func (x *exchange) warn(format string, args ...any) {
	x.warnings = append(x.warnings, fmt.Sprintf(format, args...))
}
