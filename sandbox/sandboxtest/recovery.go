package sandboxtest

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func recoveryTests() []test {
	return []test{
		{"first step dies", testFirstStepDies},
		{"timeout keeps variables", testTimeout},
		{"roll-back", testRollBack},
		{"roll-back with threads and files", testRollBackState},
		{"cancellation", testCancellation},
		{"death between steps", testDeathBetweenSteps},
	}
}

// overrun runs source, which never ends, with a time limit that starts to bite
// only once it has got as far as calling started().
func (b box) overrun(source string) (r sandbox.Result) {
	b.Helper()
	var calls []string
	for limit := 200 * time.Millisecond; len(calls) == 0 && limit < time.Minute; limit *= 3 {
		r = b.code(sandbox.Code{Source: source, Funcs: []sandbox.Func{recorder("started", &calls)}, Timeout: limit})
	}
	return r
}

func (b box) variables(r sandbox.Result, want sandbox.Variables) {
	b.Helper()
	if r.Variables != want {
		b.Errorf("got %+v, want Variables %q", r, want)
	}
}

func testFirstStepDies(b box) {
	b.ends(b.exec("import os; os._exit(0)"), sandbox.Killed, "status 0")
	b.value("1 + 1", "2")
}

func testTimeout(b box) {
	r := b.overrun(holder + "x = 'set'\nprint('so far', end='')\nstarted()\ntime.sleep(100)")
	b.ends(r, sandbox.TimedOut, "timed out")
	if r.Output != "so far" {
		b.Errorf("got %+v, want the output so far", r)
	}
	b.variables(r, sandbox.Kept)
	b.value("x", "'set'")
	b.released()
}

func testRollBack(b box) {
	b.value("import os, time\nx = ['before']", "")
	for source, status := range map[string]sandbox.Status{
		"sum(range(10**10))": sandbox.TimedOut,
		"for _ in range(100):\n    try: time.sleep(1)\n    except BaseException: pass": sandbox.TimedOut,
		"os.kill(os.getpid(), 19)": sandbox.TimedOut,
		"os._exit(1)":              sandbox.Killed,
		"os.kill(os.getpid(), 11)": sandbox.Killed,
		"os.killpg(0, 9)":          sandbox.Killed,
		"os.closerange(3, 1000)":   sandbox.Killed,
		"for fd in range(3, 64):\n    try: os.write(fd, b'\\xff' * 99)\n    except OSError: pass\ntime.sleep(100)": "",
	} {
		r := b.overrun(holder + "x.append('during'); print('so far')\nstarted()\n" + source)
		if r.Status == sandbox.OK || status != "" && r.Status != status || r.Error == "" || len(r.Output) < 7 || r.Output[:7] != "so far\n" {
			b.Errorf("%s\ngave %+v, want %q, a reason and the output so far", source, r, status)
		}
		b.variables(r, sandbox.RolledBack)
		b.value("x", "['before']")
		b.released()
	}
}

func testRollBackState(b box) {
	b.value(`import os, threading
log = open('log', 'w'); log.write('one '); log.flush()
stop = threading.Event(); threading.Thread(target=stop.wait, args=[100]).start()`, "")
	b.variables(b.exec("os._exit(1)"), sandbox.RolledBack)
	b.variables(b.exec("os.abort()"), sandbox.RolledBack)
	b.value("log.write('two'); log.close(); open('log').read()", "'one two'")
	b.value("t = threading.Thread(target=stop.set); t.start(); t.join(); stop.is_set()", "True")
}

func testCancellation(b box) {
	for _, source := range []string{"cancel()", "try: cancel()\nexcept ToolError: pass\nimport time; time.sleep(100)"} {
		ctx, cancel := context.WithCancel(b.Context())
		f := function("cancel", func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
			cancel()
			<-ctx.Done()
			return nil, ctx.Err()
		})
		b.value("y = 1", "")
		r, err := b.Exec(ctx, sandbox.Code{Source: "print('so far')\n" + source, Funcs: []sandbox.Func{f}})
		if !errors.Is(err, context.Canceled) || r.Output != "so far\n" {
			b.Errorf("got %+v, %v, want the output so far and context.Canceled", r, err)
		}
		b.value("y", "1")
	}
}

func testDeathBetweenSteps(b box) {
	b.value(`import fcntl, os, threading, time
alive = open('alive', 'w'); fcntl.flock(alive, fcntl.LOCK_EX)
def die():
    while not os.path.exists('die'): time.sleep(0.01)
    os._exit(1)
threading.Thread(target=die).start()`, "")
	wait := "import fcntl, time; open('die', 'w'); fcntl.flock(open('alive'), fcntl.LOCK_EX); time.sleep(0.2)"
	b.command(sandbox.Command{Args: []string{b.Info().Python, "-c", wait}})
	b.variables(b.exec("1"), sandbox.Lost)
	b.variables(b.exec("1"), sandbox.Kept)
}
