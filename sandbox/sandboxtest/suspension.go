package sandboxtest

import (
	"context"
	"fmt"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func testSuspension(b box) {
	b.value(threads, "")
	ask := identity("ask")

	b.sub("resume", func(b box) {
		const source = "print('one'); x = ask(1); print('two', end=''); y = again(2); print('three'); x + y"
		again := identity("again")
		first := b.suspends(source, unready(ask), again)
		b.equal(first.Output, "one\n")
		b.gives(sandbox.Command{Args: sh("echo meanwhile")}, printed("meanwhile\n"))
		b.notSuspended(sandbox.Result{Ticket: "another"})
		second := b.ends(b.resume(first, unready(ask), again), sandbox.Suspended, "")
		b.equal(second.Output, "")
		b.notSuspended(first)
		third := b.ends(b.resume(second, ask, unready(again)), sandbox.Suspended, "")
		b.equal(third.Output, "two")
		r := b.resume(third, unready(ask), again)
		b.expect(r, r.Status == sandbox.OK && r.Output == "three\n" && r.Value == "3", "the rest of the step")
		b.notSuspended(third)
	})

	b.sub("other answers", func(b box) {
		b.ends(b.resume(b.suspends("ask(1)", unready(ask))), sandbox.Failed, "not available")
		parked := b.suspends("ask(1); print('after')", unready(final(ask)))
		b.equal(b.ends(b.resume(parked, final(ask)), sandbox.OK, "").Output, "")
	})

	b.sub("calls under way and held", func(b box) {
		const source = `def slow():
    meet(0); open('delivered', 'w').close(); after('go on'); return ask(3)
each(lambda: ask(1), lambda: (after('first'), ask(2))[1], slow)`
		arrive := barrier(3)
		waits := parallel(preceded(ask, func(ctx context.Context) error {
			b.touch("first")
			_ = arrive(ctx) // meet reports a failure
			return sandbox.ErrSuspend
		}))
		parked := b.suspends(source, waits, parallel(preceded(identity("meet"), arrive)))
		b.gives(sandbox.Command{Args: sh("until rm delivered 2>/dev/null; do sleep 0.01; done; touch 'go on'")}, printed(""))
		var calls []string
		r := b.resume(parked, recorder("ask", &calls))
		b.equal(b.ends(r, sandbox.OK, "").Value, "[{'a': 1}, {'a': 2}, {'a': 3}]")
		b.equal(calls, []string{`{"a":1}`, `{"a":2}`, `{"a":3}`})
	})

	b.sub("time", func(b box) {
		const source = "ask(1); print('on'); time.sleep(100)"
		var r sandbox.Result
		for limit := 300 * time.Millisecond; limit < 20*time.Second && r.Output == ""; limit *= 3 {
			r = b.code(sandbox.Code{Source: source, Funcs: []sandbox.Func{unready(ask)}, Timeout: limit})
			if r.Status == sandbox.Suspended {
				time.Sleep(limit + 100*time.Millisecond)
				r = b.resume(r, ask)
			}
		}
		b.equal(b.ends(r, sandbox.TimedOut, "").Output, "on\n")
	})

	b.sub("a new step ends it", func(b box) {
		for _, source := range []string{
			"try: ask(1); x = 2\nfinally: print('dropped'); ask(2)",
			"each(*[lambda: ask(1)] * 70); x = 2",
		} {
			parked := b.suspends("x = 1\n"+source, unready(ask))
			var calls []string
			r := b.exec("x", recorder("ask", &calls))
			b.expect(r, r.Value == "1" && r.Output == "" && r.Variables == sandbox.Kept && calls == nil, "no trace of\n%s\nbut x; calls: %q", source, calls)
			b.notSuspended(parked)
		}
		b.suspends("x = 2\ntry: ask(1)\nfinally: time.sleep(100)", unready(ask))
		r := b.exec("x")
		b.expect(r, r.Status == sandbox.OK && r.Value == "1" && r.Variables == sandbox.RolledBack, "a roll-back")
	})

	b.sub("death", func(b box) {
		const source = `import fcntl
x = 2; alive = open('alive', 'w'); fcntl.flock(alive, fcntl.LOCK_EX)
each(ask, lambda: (after('die'), os._exit(1)))`
		b.value("x = 1", "")
		parked := b.suspends(source, unready(ask))
		wait := "import fcntl, time; open('die', 'w'); fcntl.flock(open('alive'), fcntl.LOCK_EX); time.sleep(0.2)"
		b.command(sandbox.Command{Args: []string{b.Info().Python, "-c", wait}})
		b.notSuspended(parked)
		b.notSuspended(parked)
		r := b.exec("x")
		b.expect(r, r.Value == "1" && r.Variables == sandbox.RolledBack, "a roll-back")
	})

	b.sub("cancellation wins", func(b box) {
		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		both := preceded(ask, func(context.Context) error {
			cancel()
			return sandbox.ErrSuspend
		})
		r, err := b.Exec(ctx, sandbox.Code{Source: "ask(1)", Funcs: []sandbox.Func{both}})
		b.is(err, context.Canceled)
		b.expect(r, r.Status != sandbox.Suspended && r.Variables == sandbox.Kept && r.Ticket == "", "an interrupted step")
	})

	b.sub("close", func(b box) {
		parked := b.suspends("ask(1)", unready(ask))
		b.is(b.Close(), nil)
		_, err := b.Exec(b.Context(), sandbox.Code{Resume: parked.Ticket})
		b.is(err, sandbox.ErrClosed)
	})
}

// unready returns a function like f that suspends its step.
func unready(f sandbox.Func) sandbox.Func {
	return preceded(f, func(context.Context) error { return fmt.Errorf("not yet: %w", sandbox.ErrSuspend) })
}

// suspends checks that source is suspended. Its context ends straight after.
func (b box) suspends(source string, funcs ...sandbox.Func) sandbox.Result {
	b.Helper()
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	r, err := b.Exec(ctx, sandbox.Code{Source: source, Funcs: funcs})
	b.check(err)
	return b.ends(r, sandbox.Suspended, "")
}

func (b box) resume(parked sandbox.Result, funcs ...sandbox.Func) sandbox.Result {
	b.Helper()
	return b.code(sandbox.Code{Funcs: funcs, Resume: parked.Ticket})
}

// notSuspended checks that a step cannot be resumed, and that the attempt calls nothing.
func (b box) notSuspended(parked sandbox.Result) {
	b.Helper()
	var calls []string
	_, err := b.Exec(b.Context(), sandbox.Code{Funcs: []sandbox.Func{recorder("ask", &calls)}, Resume: parked.Ticket})
	b.is(err, sandbox.ErrNotSuspended)
	b.equal(calls, []string(nil))
}
