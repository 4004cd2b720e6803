package bench

import (
	"context"
	"errors"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

// Judge makes a request to a model on behalf of [Suite.Grade]. The context must be the
// one that Grade was given. The call is recorded in [Result.Judging], apart from the
// agent's, and counts against the experiment's cap on cost. The limits of a task do not
// bind it, or an agent that used them up could not be graded.
func Judge(ctx context.Context, model provider.Provider, req provider.Request) (provider.Reply, error) {
	m, metered := ctx.Value(judgeKey{}).(*judgeMeter)
	if !metered {
		return agent.Complete(ctx, model, req)
	}
	if m.trial.noJudge {
		return provider.Reply{}, errNoJudge
	}
	if err := m.trial.afford(ctx); err != nil {
		return provider.Reply{}, err
	}
	reply, call, err := complete(ctx, model, req)
	call.Judge = true
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, call)
	// A job may be graded many times, so each call is stored as an attempt of its own.
	if err := m.trial.charge(ctx, m.job, call.Started, 0, call); err != nil {
		return reply, err
	}
	if err == nil && m.trial.MaxDollars > 0 && call.Usage.Dollars == nil {
		return reply, ErrUnpriced
	}
	return reply, err
}

var errNoJudge = errors.New("a replay asks no judge")

type judgeKey struct{}

// A judgeMeter records the model calls of one grading.
type judgeMeter struct {
	trial trial
	job   Job

	mu    sync.Mutex
	calls []Call
}

// verdict is [verdictOf], and returns the calls that grade made through [Judge] too.
func (t trial) verdict(ctx context.Context, job Job, grade gradeFunc, s Submission) (Verdict, []Call, error) {
	m := &judgeMeter{trial: t, job: job}
	verdict, err := verdictOf(context.WithValue(ctx, judgeKey{}, m), grade, s)
	if errors.Is(err, errNoJudge) {
		return Verdict{Status: Skipped, Reason: errNoJudge.Error()}, nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return verdict, m.calls, err
}
