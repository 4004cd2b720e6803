package main

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

var errFull = errors.New("too many conversations are open: close one, or try later")

// A conversation is a sandbox and the steps that were taken in it.
type conversation struct {
	id        string
	box       sandbox.Sandbox
	life      context.Context // ends when the conversation is closed
	end       context.CancelFunc
	approvals sync.Map // id to chan bool

	turn    sync.Mutex // held while the agent works; guards history
	history []agent.Step

	users  int // requests in progress; the registry's lock guards it and expiry
	expiry *time.Timer
}

// A registry holds the open conversations, and closes those left idle.
type registry struct {
	executor *auto.Executor
	idle     time.Duration
	slots    *semaphore.Weighted // a conversation holds one from before its sandbox opens

	mu   sync.Mutex
	byID map[string]*conversation
}

// create opens a conversation, or returns errFull. The lock is not held while its
// sandbox opens, which can take an image's pull.
func (r *registry) create(ctx context.Context) (*conversation, error) {
	if !r.slots.TryAcquire(1) {
		return nil, errFull
	}
	box, err := r.executor.Open(ctx)
	if err != nil {
		r.slots.Release(1)
		return nil, err
	}
	c := &conversation{id: rand.Text(), box: box}
	c.life, c.end = context.WithCancel(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[c.id], c.expiry = c, time.AfterFunc(r.idle, func() { r.close(c.id) })
	return c, nil
}

// use returns a conversation, or nil. It does not expire until done is called.
func (r *registry) use(id string) (c *conversation, done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c = r.byID[id]
	if c == nil {
		return nil, nil
	}
	c.users++
	c.expiry.Stop()
	return c, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		c.users--
		if c.users == 0 && r.byID[id] != nil {
			c.expiry.Reset(r.idle)
		}
	}
}

// close ends a conversation, if it is open. Its run is stopped before its sandbox goes.
func (r *registry) close(id string) {
	r.mu.Lock()
	c := r.byID[id]
	delete(r.byID, id)
	r.mu.Unlock()
	if c != nil {
		c.end()
		c.box.Close()
		r.slots.Release(1)
	}
}

func (r *registry) closeAll() {
	r.mu.Lock()
	open := maps.Clone(r.byID)
	r.mu.Unlock()
	for id := range open {
		r.close(id)
	}
}
