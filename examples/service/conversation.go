package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/durable"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/auto"
)

// A service holds the open conversations, each of which has a folder in dir.
type service struct {
	life     context.Context
	runner   agent.Runner
	executor *auto.Executor
	dir      string
	most     int64
	idle     time.Duration
	byID     sync.Map
	count    atomic.Int64
}

type conversation struct {
	*durable.Conversation
	service *service
	id      string
	box     sandbox.Sandbox
	life    context.Context
	stop    context.CancelFunc
	expiry  *time.Timer
	use     sync.RWMutex // read-locked while it must not expire
	turn    sync.Mutex   // held from a message until its answer
	decided chan bool
}

var isID = regexp.MustCompile(`^[A-Z2-7]{26}$`).MatchString

// reopen takes up the conversations that an earlier process has left, and their runs.
func (s *service) reopen() {
	left, _ := os.ReadDir(s.dir) // the first conversation makes it
	for _, entry := range left {
		if !isID(entry.Name()) {
			continue // which is never to be removed
		}
		c, err := s.open(entry.Name(), int64(len(left)))
		if err == nil && len(c.Result().State) > 0 {
			c.turn.Lock()
			go func(release func()) {
				defer release()
				c.converse(c.life, agent.Task{}, func(agent.Event) {})
			}(c.hold())
		} else if err != nil && !errors.Is(err, durable.ErrInUse) {
			cli.Logf("A conversation stays closed: %v", err)
		}
	}
}

// open opens a conversation, unless that would make more than most.
func (s *service) open(id string, most int64) (_ *conversation, err error) {
	defer func() {
		if err != nil {
			s.count.Add(-1)
		}
	}()
	if s.count.Add(1) > most {
		return nil, refusal{http.StatusTooManyRequests, "too many conversations are open: close one, or try later"}
	}
	c := &conversation{service: s, id: id, decided: make(chan bool, 1)}
	c.box, err = s.executor.Open(s.life)
	if err != nil {
		return nil, err
	}
	c.Conversation, err = durable.Open(s.life, filepath.Join(s.dir, id), c.box)
	if err != nil {
		return nil, errors.Join(err, c.box.Close())
	}
	c.life, c.stop = context.WithCancel(s.life)
	c.expiry = time.AfterFunc(s.idle, func() {
		if c.use.TryLock() { // or else its last user sets the timer again
			defer c.use.Unlock()
			_ = c.close(true) // a folder that stays is taken up at the next start
		}
	})
	s.byID.Store(id, c)
	return c, nil
}

// hold keeps the conversation from expiring until release is called.
func (c *conversation) hold() (release func()) {
	c.use.RLock()
	return func() {
		c.use.RUnlock()
		c.expiry.Reset(c.service.idle)
	}
}

// close stops the conversation's run and then its sandbox, if it is open.
func (c *conversation) close(remove bool) error {
	if !c.service.byID.CompareAndDelete(c.id, c) {
		return nil
	}
	defer c.service.count.Add(-1)
	c.stop()
	c.turn.Lock()
	defer c.turn.Unlock()
	if err := errors.Join(c.Close(), c.box.Close()); !remove {
		return err
	}
	return os.RemoveAll(filepath.Join(c.service.dir, c.id))
}
