package rlimit

import (
	"context"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// backgroundDelay leaves the processors to the caller's first step, which usually follows at once.
const backgroundDelay = time.Millisecond

// A pool keeps sandboxes ready. Each opening is answered with one more of its kind, in
// place of the oldest, so the pool holds what the latest callers have asked for.
type pool struct {
	size  int
	life  context.Context
	end   context.CancelFunc
	work  sync.WaitGroup
	slots chan struct{} // for the sandboxes that are being closed

	mu    sync.Mutex
	stock []*entry // the oldest first
}

// An entry is a sandbox that is ready or on its way.
type entry struct {
	spec
	host  hostState
	hurry chan struct{} // closed once a caller waits for it
	done  chan struct{}
	box   *box // set before done is closed, and nil if it did not open
}

// hostState is what a sandbox takes from the host as it opens. One that was opened ahead is of
// use only while that is unchanged.
type hostState struct {
	temp    string
	read    []os.FileInfo
	sockets []string
}

func hostStateOf(s spec) hostState {
	h := hostState{temp: os.TempDir(), sockets: session.HostSockets(s.config)}
	for _, path := range s.config.Read {
		info, _ := os.Stat(path) // nil is the same as no other
		h.read = append(h.read, info)
	}
	return h
}

func (e *entry) suits(s spec, h hostState) bool {
	// Two resolvers that look alike are still two, and others may be changing what they hold.
	have, want := e.config, s.config
	have.Resolver, want.Resolver = nil, nil
	return e.launcher == s.launcher && e.mode == s.mode && e.config.Resolver == s.config.Resolver && reflect.DeepEqual(have, want) &&
		e.host.temp == h.temp && slices.Equal(e.host.sockets, h.sockets) && slices.EqualFunc(e.host.read, h.read, os.SameFile)
}

func newPool(size int) *pool {
	p := &pool{size: size, slots: make(chan struct{}, max(2*size, 1))}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// take returns a sandbox of that spec, or nil, and has another one made.
func (p *pool) take(ctx context.Context, s spec) *box {
	// The disk limit of a shared directory counts from the opening.
	if p.size == 0 || s.config.Workspace != "" || len(s.config.Write) > 0 || s.inherited != nil {
		return nil
	}
	if r := s.config.Resolver; r != nil && !reflect.ValueOf(r).Comparable() { // it could never be told again
		return nil
	}
	host := hostStateOf(s)
	p.mu.Lock()
	var found *entry
	if i := slices.IndexFunc(p.stock, func(e *entry) bool { return e.suits(s, host) }); i >= 0 {
		found = p.stock[i]
		p.stock = slices.Delete(p.stock, i, i+1)
		close(found.hurry)
	}
	p.add(s, host, backgroundDelay)
	p.mu.Unlock()
	if found == nil {
		return nil
	}
	select {
	case <-found.done:
		if found.box != nil && !found.box.Ended() {
			return found.box
		}
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop(found)
	return nil
}

// fill returns once the pool is full of sandboxes of that spec.
func (p *pool) fill(ctx context.Context, s spec) {
	p.mu.Lock()
	for range p.size {
		p.add(s, hostStateOf(s), 0)
	}
	stock := slices.Clone(p.stock)
	p.mu.Unlock()
	for _, e := range stock {
		select {
		case <-e.done:
		case <-ctx.Done():
		}
	}
}

// add starts an entry. The caller holds p.mu.
func (p *pool) add(s spec, host hostState, delay time.Duration) {
	if p.life.Err() != nil {
		return
	}
	e := &entry{spec: s, host: host, hurry: make(chan struct{}), done: make(chan struct{})}
	p.stock = append(p.stock, e)
	if len(p.stock) > p.size {
		p.drop(p.stock[0])
		p.stock = slices.Delete(p.stock, 0, 1)
	}
	p.work.Go(func() {
		defer close(e.done)
		closedWithin(e.hurry, delay)
		e.box, _ = s.start(p.life) // the caller's own attempt will say what is wrong
		select {
		case <-e.hurry: // to prepare it would only keep the caller waiting
		default:
			if e.box != nil {
				_ = e.box.Prepare(p.life) // take passes over one that has ended
			}
		}
	})
}

// drop closes an entry's sandbox once that has opened. The caller holds p.mu.
func (p *pool) drop(e *entry) {
	p.background(func() {
		<-e.done
		if e.box != nil {
			_ = e.box.Session.Close() // nothing has run in it
		}
	})
}

// background runs f on a goroutine, or at once if it is too late for close to wait for
// that. The caller holds p.mu.
func (p *pool) background(f func()) {
	if p.life.Err() != nil {
		f()
		return
	}
	p.work.Go(f)
}

// discard closes a sandbox in the background. It waits while many others are being closed,
// so that a quick caller cannot pile them up.
func (p *pool) discard(b *box) {
	p.slots <- struct{}{}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.background(func() {
		_ = b.Session.Close() // it fails only if the kernel cannot end a process, which nobody could mend
		<-p.slots
	})
}

// close returns once all that the pool has opened, or was to close, is gone.
func (p *pool) close() {
	p.mu.Lock()
	for _, e := range p.stock {
		p.drop(e)
	}
	p.stock = nil
	p.end()
	p.mu.Unlock()
	p.work.Wait()
}
