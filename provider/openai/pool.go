package openai

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/provider"
)

// A Pool hands out one provider's keys in turn and knows which must rest. It is
// safe to share between clients: a key that is rejected or out of credit rests
// for all of them, and one that meets a model's limit rests for that model.
type Pool struct {
	mu   sync.Mutex
	keys []*key
	next int
}

type key struct {
	secret string
	rests  map[scope]*rest
}

// A scope is what a limit applies to: a model's name, or one of these.
type scope string

const (
	wholeKey   scope = ""
	freeModels scope = ":free"
)

// A rest keeps a key out of use for a while.
type rest struct {
	until   time.Time
	cause   *Error
	retired bool // not worth waiting for
	strikes int  // limits met since the last success
}

// NewPool returns a pool of the given keys, without blanks and repeats. A pool
// of none serves an endpoint that needs no key.
func NewPool(keys ...string) (*Pool, error) {
	p := new(Pool)
	for i, secret := range keys {
		secret = strings.TrimSpace(secret)
		if strings.ContainsFunc(secret, func(r rune) bool { return r < ' ' || r > '~' }) {
			return nil, fmt.Errorf("openai: key %d holds a line break or a character outside ASCII", i+1)
		}
		if secret != "" && !slices.ContainsFunc(p.keys, func(k *key) bool { return k.secret == secret }) {
			p.keys = append(p.keys, &key{secret, map[scope]*rest{}})
		}
	}
	return p, nil
}

// String counts the keys, so that printing a pool shows none.
func (p *Pool) String() string { return fmt.Sprintf("pool of %d keys", len(p.secrets())) }

func (p *Pool) secrets() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var list []string
	for _, k := range p.keys {
		if k.secret != "" {
			list = append(list, k.secret)
		}
	}
	return list
}

// take returns the next key that is ready for model. If there is none, it
// returns the rest that is most worth waiting for.
func (p *Pool) take(model string) (*key, rest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.keys) == 0 {
		p.keys = []*key{{rests: map[scope]*rest{}}}
	}
	var best *rest
	for range p.keys {
		k := p.keys[p.next]
		p.next = (p.next + 1) % len(p.keys)
		r := k.resting(model)
		if r == nil {
			return k, rest{}
		}
		if best == nil || best.lessHopeful(r) {
			best = r
		}
	}
	return nil, *best
}

func scopes(model string) []scope {
	if strings.HasSuffix(model, ":free") || strings.HasSuffix(model, "/free") {
		return []scope{wholeKey, scope(model), freeModels}
	}
	return []scope{wholeKey, scope(model)}
}

// resting returns the worst rest that keeps k from model now, or nil.
func (k *key) resting(model string) (worst *rest) {
	for _, s := range scopes(model) {
		if r := k.rests[s]; r != nil && time.Now().Before(r.until) && (worst == nil || r.worse(worst)) {
			worst = r
		}
	}
	return worst
}

// lessHopeful is like worse, but a key that is only spent beats a rejected one.
func (r *rest) lessHopeful(other *rest) bool {
	if rejected := errors.Is(r.cause, provider.ErrAuth); rejected != errors.Is(other.cause, provider.ErrAuth) {
		return rejected
	}
	return r.worse(other)
}

func (r *rest) worse(other *rest) bool {
	if r.retired != other.retired {
		return r.retired
	}
	return r.until.After(other.until)
}

// rest keeps k out of use for the time that length gives for the number of
// limits met in a row. Requests that were in flight together count as one.
func (p *Pool) rest(k *key, s scope, cause *Error, retire bool, length func(strikes int) time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := k.rests[s]
	if r == nil {
		r = new(rest)
		k.rests[s] = r
	}
	now := time.Now()
	if !now.Before(r.until) {
		*r = rest{strikes: r.strikes + 1}
	}
	if next := (&rest{now.Add(length(r.strikes)), cause, retire, r.strikes}); next.worse(r) {
		*r = *next
	}
}

// succeed forgets the limits that k has met for model and that are over.
func (p *Pool) succeed(k *key, model string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range scopes(model) {
		if r := k.rests[s]; r != nil && !time.Now().Before(r.until) {
			delete(k.rests, s)
		}
	}
}
