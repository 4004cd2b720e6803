package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/loop"
	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
)

// maxRefusals bounds the requests in a row that get no reply, and so count as no step.
const maxRefusals = 20

// A proxy makes an agent's requests with a runner's provider, settings and hooks, one at a time.
type proxy struct {
	runner agent.Runner
	trajectory
	// spent sums the calls, failed ones included.
	spent agent.Result
	// stepCtx is the context of the latest step, until its hook has seen it end.
	stepCtx context.Context
	// refused holds why each request since the last reply got none.
	refused []error
}

// meter calls work with a proxy, between the hooks of a run, and returns the record of that run.
func meter(ctx context.Context, r agent.Runner, task agent.Task, work func(context.Context, *proxy) (agent.Value, error)) (agent.Result, error) {
	start, p := time.Now(), &proxy{runner: r}
	var answer agent.Value
	ctx, err := before(ctx, r.Hooks.BeforeRun, task)
	if err == nil {
		answer, err = work(ctx, p)
	}
	p.close(err)
	err = cmp.Or(err, p.endStep())

	result := p.spent
	result.System, result.Steps, result.Duration = p.system, p.steps, time.Since(start)
	result.Stop, result.Answer = agent.StopAnswer, answer
	if stop := loop.StopOf(err); stop != "" {
		result.Stop, result.Answer = agent.Stop(stop), nil
	}
	if r.Hooks.AfterRun != nil {
		r.Hooks.AfterRun(ctx, result, err)
	}
	return result, err
}

// before calls a hook that may derive a context, or stop the run.
func before[T any](ctx context.Context, hook func(context.Context, T) (context.Context, error), arg T) (context.Context, error) {
	if hook == nil {
		return ctx, nil
	}
	derived, err := hook(ctx, arg)
	if err != nil {
		err = loop.StopFor(ctx, agent.StopAborted, err)
	}
	return cmp.Or(derived, ctx), err
}

// answer returns the response to a request of the agent's. An error ends the run.
func (p *proxy) answer(ctx context.Context, path string, body []byte) (response, error) {
	var api protocol = chat{}
	if strings.Contains(path, "/messages") {
		api = messages{}
	}
	counts := strings.HasSuffix(path, "/messages/count_tokens")
	switch {
	case strings.HasSuffix(path, "/models"):
		return jsonResponse(http.StatusOK, object{"object": "list", "data": []object{{"id": modelName, "object": "model"}}}), nil
	case !counts && !strings.HasSuffix(path, "/chat/completions") && !strings.HasSuffix(path, "/messages"):
		return p.refuse(api, http.StatusNotFound, fmt.Errorf("%s is not served; use /v1/chat/completions or /v1/messages", path))
	}
	req, err := api.read(body)
	if err != nil {
		return p.refuse(api, http.StatusBadRequest, err)
	}
	if counts {
		return jsonResponse(http.StatusOK, object{"input_tokens": tokens.Input(req.Request)}), nil
	}
	reply, err := p.step(ctx, req.Request)
	if errors.Is(err, provider.ErrOverflow) && ctx.Err() == nil { // an agent may know how to send less
		return p.refuse(api, http.StatusBadRequest, err)
	}
	if err != nil {
		return response{}, err
	}
	p.refused = nil
	return api.write(req, reply), nil
}

// refuse tells the agent what is wrong with its request, unless that has happened too often.
func (p *proxy) refuse(api protocol, status int, err error) (response, error) {
	p.refused = append(p.refused, err)
	if len(p.refused) == maxRefusals {
		return response{}, p.blame(agent.StopExit, fmt.Sprintf("%d requests in a row were refused", maxRefusals))
	}
	if errors.Is(err, provider.ErrOverflow) { // the provider's own words may name its address
		return api.overflow(), nil
	}
	return api.fail(status, clip.Line(err.Error(), 500)), nil
}

// blame returns the error for an agent that has ended badly. Once the model has replied
// it has had a hand in that, and must not gain an error by wrecking its own run.
func (p *proxy) blame(stop agent.Stop, how string) error {
	if len(p.refused) > 0 {
		last := p.refused[len(p.refused)-1]
		if errors.Is(last, provider.ErrOverflow) {
			return loop.NoAnswer(agent.StopContext, "%w", last)
		}
		return loop.Stop(agent.StopInvalid, fmt.Errorf("the agent's last request was refused (%s): %s", clip.Line(last.Error(), 300), how))
	}
	if len(p.steps) == 0 {
		return loop.Stop(agent.StopInvalid, fmt.Errorf("the agent ended before it asked its model: %s", how))
	}
	return loop.NoAnswer(stop, "the agent did not finish: %s", how)
}

// step ends the latest step with what req shows of it, and makes the next.
func (p *proxy) step(ctx context.Context, req provider.Request) (provider.Reply, error) {
	step := p.next(req.Messages)
	if err := p.endStep(); err != nil {
		return provider.Reply{}, err
	}
	if limit := cmp.Or(p.runner.Limits.Steps, loop.DefaultSteps); len(p.steps) >= limit {
		return provider.Reply{}, loop.NoAnswer(agent.StopSteps, "the limit of %d steps is reached", limit)
	}
	hooks := p.runner.Hooks
	ctx, err := before(ctx, hooks.BeforeStep, step)
	if err == nil {
		step.Reply, err = p.call(ctx, req)
	}
	if err == nil {
		p.stepCtx = ctx
		return p.add(step, req.Messages), nil
	}
	if hooks.AfterStep != nil {
		step.Outcome, step.Error = agent.OutcomeNoReply, err.Error()
		_ = hooks.AfterStep(ctx, step) // the step has failed already
	}
	return provider.Reply{}, err
}

// endStep shows the latest step to its hook, once.
func (p *proxy) endStep() error {
	ctx, hook := p.stepCtx, p.runner.Hooks.AfterStep
	p.stepCtx = nil
	if ctx == nil || hook == nil {
		return nil
	}
	step := p.steps[len(p.steps)-1]
	step.Outcome = cmp.Or(step.Outcome, agent.OutcomeOK) // its observation may come later, or never
	if err := hook(ctx, step); err != nil {
		return loop.StopFor(ctx, agent.StopAborted, err)
	}
	return nil
}

// call makes a request with the job's settings, which win over the agent's.
func (p *proxy) call(ctx context.Context, req provider.Request) (reply provider.Reply, err error) {
	r, own := p.runner, req.Sampling
	req.Sampling = provider.Sampling{
		Temperature: cmp.Or(r.Sampling.Temperature, own.Temperature), TopP: cmp.Or(r.Sampling.TopP, own.TopP),
		Seed: cmp.Or(r.Sampling.Seed, own.Seed), Effort: cmp.Or(r.Sampling.Effort, own.Effort),
	}
	if most := cmp.Or(r.Limits.ReplyTokens, loop.SafeReplyTokens); req.MaxTokens <= 0 || req.MaxTokens > most {
		req.MaxTokens = most
	}
	if input, limit := tokens.Input(req), r.Limits.ContextTokens; limit > 0 && input > limit {
		return reply, fmt.Errorf("%w: the request needs about %d tokens and the context holds %d", provider.ErrOverflow, input, limit)
	}

	ctx, err = before(ctx, r.Hooks.BeforeRequest, req)
	if r.Hooks.OnWait != nil {
		req.OnWait = func(w provider.Wait) { r.Hooks.OnWait(ctx, w) }
	}
	if r.Hooks.OnDelta != nil {
		req.OnDelta = func(d provider.Delta) { r.Hooks.OnDelta(ctx, d) }
	}
	if err == nil {
		reply, err = agent.Complete(ctx, r.Provider, req)
		if err != nil {
			stop := agent.StopProvider
			if errors.Is(err, agent.ErrNoAnswer) { // a limit, or the end of a replay's replies
				stop = cmp.Or(agent.Stop(loop.StopOf(err)), agent.StopSteps)
			}
			err = loop.StopFor(ctx, stop, err)
		}
	}
	p.spent.Usage, p.spent.Requests, p.spent.Waited = p.spent.Usage.Add(reply.Usage), p.spent.Requests+reply.Attempts, p.spent.Waited+reply.Waited
	if r.Hooks.AfterRequest != nil {
		r.Hooks.AfterRequest(ctx, reply, err)
	}
	return reply, err
}
