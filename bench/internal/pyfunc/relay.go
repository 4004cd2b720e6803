package pyfunc

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/sandbox"
)

// A relay carries texts between the judge and the solver, which take turns.
type relay struct {
	requests, replies chan json.RawMessage
	// judged is closed when the judge has ended, and solved when the solver has.
	judged, solved chan struct{}
	// cut reports that the judge has asked a solver that had ended.
	cut atomic.Bool
}

func newRelay() *relay {
	return &relay{
		requests: make(chan json.RawMessage), replies: make(chan json.RawMessage, 1),
		judged: make(chan struct{}), solved: make(chan struct{}),
	}
}

var errEnded = errors.New("the other side has ended")

// judge returns the judge's swap, which sends a request and waits for the reply.
func (r *relay) judge() sandbox.Func {
	return swap(func(ctx context.Context, text json.RawMessage) (json.RawMessage, error) {
		for requests := r.requests; ; requests = nil {
			select {
			case requests <- text:
			case reply := <-r.replies:
				return reply, nil
			case <-r.solved:
				r.cut.Store(true)
				return nil, errEnded
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	})
}

// solver returns the solver's swap, which replies and waits for the next request.
func (r *relay) solver() sandbox.Func {
	asked := false
	return swap(func(ctx context.Context, text json.RawMessage) (json.RawMessage, error) {
		if asked {
			r.replies <- text // there is room for one, and one request is open
		}
		select {
		case request := <-r.requests:
			asked = true
			return request, nil
		case <-r.judged:
		case <-ctx.Done():
		}
		asked = false
		return nil, errEnded
	})
}

func swap(f func(context.Context, json.RawMessage) (json.RawMessage, error)) sandbox.Func {
	return sandbox.Func{Name: "swap", Params: []string{"text"}, Call: func(ctx context.Context, raw json.RawMessage) (json.RawMessage, error) {
		var args struct{ Text json.RawMessage }
		if err := json.Unmarshal(raw, &args); err != nil {
			return nil, err
		}
		return f(ctx, args.Text)
	}}
}
