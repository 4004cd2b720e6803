package provider

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrNotRecorded is the error for a request to which a [Recording] has no reply.
var ErrNotRecorded = errors.New("no recorded reply")

// A Recording is a file of replies, each under a hash of its request and a name
// for the model. It is safe for concurrent use, and needs no closing.
//
// A reply from the file is labelled [OriginReplay]. It keeps the usage, attempts
// and latency of the call that was recorded, so that budgets bind as they did.
type Recording struct {
	path string

	mu      sync.Mutex
	replies []json.RawMessage
	byKey   map[string][]int
	// mended is what the file must hold before a line is added to it, or nil.
	mended    []byte
	unwritten [][]byte // lines
}

// Record returns a provider that asks p and adds each reply to the file. The name
// keeps the replies of several models apart. Failures are not recorded. A reply
// that cannot be written is returned with a warning, and [Recording.Flush] fails
// until it has been.
func (r *Recording) Record(name string, p Provider) Provider {
	return wrap(func(ctx context.Context, req Request) (Reply, error) {
		key, err := requestKey(name, req)
		if err != nil {
			return Reply{}, err
		}
		reply, err := p.Complete(ctx, req)
		if err != nil {
			return reply, err
		}
		if err := r.add(key, reply); err != nil { // the reply is paid for: keep it
			reply.Warnings = append(slices.Clip(reply.Warnings), fmt.Sprintf("the reply was not recorded: %v", err))
		}
		return reply, nil
	}, p)
}

// Cache returns a provider that answers from the file where it can, and is
// otherwise like [Recording.Record]. Equal requests get equal replies, so
// repeats of an experiment need a name each.
func (r *Recording) Cache(name string, p Provider) Provider {
	live := r.Record(name, p)
	return wrap(func(ctx context.Context, req Request) (Reply, error) {
		key, err := requestKey(name, req)
		if err != nil {
			return Reply{}, err
		}
		if raw := r.find(key, 0); raw != nil {
			return replay(ctx, req, raw)
		}
		return live.Complete(ctx, req)
	}, p)
}

// Replay returns a provider that answers only from the file, and fails with
// [ErrNotRecorded] otherwise. A request that was recorded several times gets its
// replies in order, and after that the last.
func (r *Recording) Replay(name string) Provider {
	var mu sync.Mutex
	asked := map[string]int{}
	return Func(func(ctx context.Context, req Request) (Reply, error) {
		key, err := requestKey(name, req)
		if err != nil {
			return Reply{}, err
		}
		mu.Lock()
		raw := r.find(key, asked[key])
		asked[key]++
		mu.Unlock()
		if raw == nil {
			return Reply{Origin: OriginReplay}, fmt.Errorf("%s: %w from %q to this request of %d messages", r.path, ErrNotRecorded, name, len(req.Messages))
		}
		return replay(ctx, req, raw)
	})
}

// InOrder returns a provider that gives the file's replies one after another,
// whatever is asked, and then fails with [ErrNotRecorded]. It replays a run whose
// observations differ a little from one machine to the next.
func (r *Recording) InOrder() Provider {
	var asked atomic.Int64
	return Func(func(ctx context.Context, req Request) (Reply, error) {
		r.mu.Lock()
		replies := r.replies
		r.mu.Unlock()
		n := int(asked.Add(1))
		if n > len(replies) {
			return Reply{Origin: OriginReplay}, fmt.Errorf("%s: %w after the %d that it holds", r.path, ErrNotRecorded, len(replies))
		}
		return replay(ctx, req, replies[n-1])
	})
}

// find returns the nth reply under key, or its last, or nil.
func (r *Recording) find(key string, n int) json.RawMessage {
	r.mu.Lock()
	defer r.mu.Unlock()
	places := r.byKey[key]
	if len(places) == 0 {
		return nil
	}
	return r.replies[places[min(n, len(places)-1)]]
}

func replay(ctx context.Context, req Request, raw json.RawMessage) (Reply, error) {
	var reply Reply
	if err := errors.Join(ctx.Err(), json.Unmarshal(raw, &reply)); err != nil {
		return Reply{Origin: OriginReplay}, err
	}
	reply.Origin, reply.Waited, reply.Message.Role = OriginReplay, 0, RoleAssistant
	if req.OnDelta != nil {
		req.OnDelta(Delta{Text: reply.Message.Text, Reasoning: reply.Message.Reasoning})
	}
	return reply, nil
}

// requestKey hashes all that a model sees of a request. Providers' state is left
// out, since it follows from the replies and its spelling may not survive a file.
func requestKey(name string, req Request) (string, error) {
	req.Messages = slices.Clone(req.Messages)
	for i := range req.Messages {
		req.Messages[i].State = nil
	}
	data, err := json.Marshal([]any{name, req})
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), nil
}
