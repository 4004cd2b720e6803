package sandboxtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// threads is Python for each, which runs functions on a thread apiece and returns
// their results in order.
const threads = `
import os, threading, time
from concurrent.futures import ThreadPoolExecutor
def each(*functions):
    with ThreadPoolExecutor(len(functions)) as pool: return list(pool.map(lambda f: f(), functions))
def after(name):
    while not os.path.exists(name): time.sleep(0.005)
    os.remove(name)
`

func testParallel(b box) {
	b.value(threads, "")

	b.sub("overlap", func(b box) {
		b.value("each(*[lambda i=i: meet(i) for i in range(8)])", "[0, 1, 2, 3, 4, 5, 6, 7]", meeting(8))
	})

	b.sub("bounds", func(b box) {
		var g gauge
		b.value("each(*[lambda i=i: meet(i) for i in range(80)]) == list(range(80))", "True", g.watch(meeting(64)))
		b.equal(g.most, 64)
		g = gauge{}
		length := parallel(function("length", func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
			return json.Marshal(len(args) >> 20)
		}))
		b.value("each(*[lambda: length('x' * (17 << 20))] * 2)", "[17, 17]", g.watch(length))
		b.equal(g.most, 1)
	})

	b.sub("others run alone", func(b box) {
		var g gauge
		alone := function("alone", func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return json.Marshal(g.add(0))
		})
		// The parallel calls never let up, so the others get a turn only if they are given one.
		b.value(`counts = []
def busy():
    while len(counts) < 20: same(0)
def count():
    for _ in range(10): counts.append(alone())
each(count, count, *[busy] * 6)
set(counts)`, "{1}", g.watch(alone), g.watch(parallel(identity("same"))))
	})

	b.sub("errors", func(b box) {
		fail := parallel(function("fail", func(context.Context, json.RawMessage) (json.RawMessage, error) { panic("no luck") }))
		b.ends(b.exec("each(fail, lambda: meet(1))", fail, meeting(1)), sandbox.Failed, "ToolError: fail panicked: no luck")
	})

	b.sub("final", func(b box) {
		var calls []string
		b.value("each(*[lambda: done(1)] * 8)", "", parallel(final(recorder("done", &calls))))
		b.equal(calls, []string{`{"a":1}`})
	})

	b.sub("time", func(b box) {
		var limit time.Duration
		slow := parallel(function("slow", func(context.Context, json.RawMessage) (json.RawMessage, error) {
			time.Sleep(limit + 100*time.Millisecond)
			return nil, nil
		}))
		var r sandbox.Result
		for limit = 300 * time.Millisecond; limit < 20*time.Second && r.Output == ""; limit *= 3 {
			source := "each(slow, slow); print('on'); time.sleep(100)"
			r = b.code(sandbox.Code{Source: source, Funcs: []sandbox.Func{slow}, Timeout: limit})
		}
		b.equal(b.ends(r, sandbox.TimedOut, "").Output, "on\n")
	})

	b.sub("cancellation", func(b box) {
		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		var g gauge
		hang := g.watch(hanging(3, cancel))
		// The main thread calls too, beside one that is idle and so takes the signal.
		source := "y = 1; pool = ThreadPoolExecutor(3); pool.submit(time.sleep, 0.1); pool.submit(hang); pool.submit(hang); hang()"
		r, err := b.Exec(ctx, sandbox.Code{Source: source, Funcs: []sandbox.Func{hang}})
		b.is(err, context.Canceled)
		b.expect(r, r.Variables == sandbox.Kept && g.add(0) == 0, "the variables kept, and no function under way")
		b.value("pool.shutdown(); y", "1")
	})

	b.sub("death", func(b box) {
		var g gauge
		hang := g.watch(hanging(2, func() { b.touch("die") }))
		r := b.exec("each(hang, hang, lambda: (after('die'), os._exit(1)))", hang)
		b.expect(r, r.Variables == sandbox.RolledBack && g.add(0) == 0, "a roll-back, and no function under way")
		b.value("each(lambda: meet(1), lambda: meet(2))", "[1, 2]", meeting(2))
	})

	b.sub("a step waits for its calls", func(b box) {
		var returned atomic.Bool
		late := parallel(function("late", func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
			b.touch("called")
			b.command(sandbox.Command{Args: sh("until rm ending; do sleep 0.01; done")})
			returned.Store(ctx.Err() == nil)
			return nil, nil
		}))
		b.value("threading.Thread(target=late).start(); after('called'); open('ending', 'w').close()", "", late)
		b.equal(returned.Load(), true)
	})
}

// touch makes a file, for which the code may be waiting. Any goroutine can call it.
func (b box) touch(name string) {
	b.Helper()
	_, err := b.Sandbox.Run(b.Context(), sandbox.Command{Args: []string{"touch", name}})
	b.is(err, nil)
}

func parallel(f sandbox.Func) sandbox.Func {
	f.Parallel = true
	return f
}

// identity returns a function that returns its first argument.
func identity(name string) sandbox.Func {
	return function(name, func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
		var named struct{ A json.RawMessage }
		err := json.Unmarshal(args, &named)
		return named.A, err
	})
}

// preceded returns f with a step before each call. An error from that is the call's.
func preceded(f sandbox.Func, first func(context.Context) error) sandbox.Func {
	call := f.Call
	f.Call = func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
		if err := first(ctx); err != nil {
			return nil, err
		}
		return call(ctx, args)
	}
	return f
}

// barrier returns a function that waits until it has been called n times.
func barrier(n int) func(context.Context) error {
	var arrived atomic.Int64
	all := make(chan struct{})
	return func(ctx context.Context) error {
		if arrived.Add(1) == int64(n) {
			close(all)
		}
		select {
		case <-all:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(30 * time.Second): // only so that a failure ends
			return fmt.Errorf("%d of %d calls overlapped", arrived.Swap(0), n)
		}
	}
}

// meeting returns meet, which returns its argument once n calls have overlapped.
func meeting(n int) sandbox.Func { return parallel(preceded(identity("meet"), barrier(n))) }

// hanging returns hang, which waits for its context to end. Its nth call runs then first.
func hanging(n int, then func()) sandbox.Func {
	var arrived atomic.Int64
	return parallel(preceded(identity("hang"), func(ctx context.Context) error {
		if arrived.Add(1) == int64(n) {
			then()
		}
		<-ctx.Done()
		return errors.New("given up")
	}))
}

// A gauge counts the calls that are under way.
type gauge struct {
	mu        sync.Mutex
	now, most int
}

func (g *gauge) add(n int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.most = max(g.most, g.now)
	return g.now
}

func (g *gauge) watch(f sandbox.Func) sandbox.Func {
	call := f.Call
	f.Call = func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
		g.add(1)
		defer g.add(-1)
		return call(ctx, args)
	}
	return f
}
