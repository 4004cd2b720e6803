package sandboxtest

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func testRecovery(b box) {
	b.sub("first step dies", func(b box) {
		b.ends(b.exec("import os; os._exit(0)"), sandbox.Killed, "status 0")
		b.value("1 + 1", "2")
	})

	b.sub("timeout keeps variables", func(b box) {
		b.stopped(b.overrun(prelude+"time.sleep(100)", sandbox.Kept), sandbox.TimedOut, sandbox.Kept, "['before', 'during']")
	})

	b.sub("timeout leaves no lock held", func(b box) {
		b.value("import threading\nevent = threading.Event()", "")
		for range 30 { // each has a fair chance to strike just after the lock is taken
			r := b.code(sandbox.Code{Source: "while True: event.set()", Timeout: 10 * time.Millisecond})
			b.expect(r, r.Status == sandbox.TimedOut, "a timeout")
		}
		b.value("other = threading.Thread(target=event.set, daemon=True)\nother.start(); other.join(20); other.is_alive()", "False")
	})

	b.sub("timeout ends a wait for a thread", func(b box) {
		for _, wait := range []string{"threading.Event().wait()", "queue.Queue().get()", "Future().result()", "t = threading.Timer(5, int); t.start(); t.join()"} {
			b.value("import queue, threading\nfrom concurrent.futures import Future", "")
			b.stopped(b.overrun(prelude+wait, sandbox.Kept), sandbox.TimedOut, sandbox.Kept, "['before', 'during']")
		}
		b.value("t.cancel(); t.join()", "")
	})

	b.sub("roll-back", func(b box) {
		for name, source := range map[string]string{
			"hang in C":         "os.system('sleep 100')", // which ignores SIGINT while it waits
			"swallowed timeout": "for _ in range(100):\n    try: time.sleep(1)\n    except BaseException: pass",
			"stopped":           "os.kill(os.getpid(), 19)",
		} {
			b.sub(name, func(b box) {
				b.stopped(b.overrun(prelude+source, sandbox.RolledBack), sandbox.TimedOut, sandbox.RolledBack, "['before']")
			})
		}
		for name, source := range map[string]string{
			"exit":               "os._exit(1)",
			"crash":              "os.kill(os.getpid(), 11)",
			"killed group":       "time.sleep(0.5); os.killpg(0, 9)",
			"closed descriptors": "os.closerange(3, 1000)",
			"stray writes":       "for fd in range(3, 64):\n    try: os.write(fd, b'\\xff' * 99)\n    except OSError: pass\ntime.sleep(100)",
		} {
			b.sub(name, func(b box) {
				b.value("x = ['before']", "")
				b.stopped(b.exec(prelude+source), sandbox.Killed, sandbox.RolledBack, "['before']")
			})
		}
	})

	b.sub("roll-back with threads and files", func(b box) {
		b.value(`import os, threading
log = open('log', 'w'); log.write('one '); log.flush()
stop = threading.Event(); threading.Thread(target=stop.wait, args=[100]).start()`, "")
		b.equal(b.exec("os._exit(1)").Variables, sandbox.RolledBack)
		b.equal(b.exec("os.abort()").Variables, sandbox.RolledBack)
		b.value("log.write('two'); log.close(); open('log').read()", "'one two'")
		b.value("t = threading.Thread(target=stop.set); t.start(); t.join(); stop.is_set()", "True")
	})

	b.sub("roll-back closes stale files", func(b box) {
		b.value(`import os, tempfile
log = open('log', 'w'); log.write('one ')
idle = open('idle', 'w'); idle.write('kept')
temp = tempfile.TemporaryFile(); source = open('log')
raw = os.open('raw', os.O_CREAT | os.O_RDWR); _ = os.write(raw, b'aaaa'), os.lseek(raw, 0, 0)`, "")
		b.closed(b.exec("log.write('two'); log.flush(); os.write(raw, b'bb'); temp.write(b'x'); temp.flush(); os._exit(1)"), "a temporary file, log, raw")
		b.ends(b.exec("log.write('three')"), sandbox.Failed, "closed file")
		b.ends(b.exec("os.write(raw, b'c')"), sandbox.Failed, "Bad file descriptor")
		b.value("log.close(); del log; idle.close(); source.read(), open('raw').read(), open('idle').read(), temp.closed", "('one two', 'bbaa', 'kept', True)")

		b.value("import dbm.dumb, shelve; shelf = shelve.Shelf(dbm.dumb.open('shelf')); shelf['a'] = 1", "")
		b.closed(b.exec("shelf['b'] = 2; shelf.sync(); os._exit(1)"), "shelf.dat")
		b.value("shelf.close(); sorted(dbm.dumb.open('shelf', 'r'))", "[b'a', b'b']")
	})

	b.sub("roll-back keeps commits", func(b box) {
		if b.exec("import os, sqlite3").Status != sandbox.OK {
			return // this Python has no SQLite
		}
		b.value("memory = sqlite3.connect(':memory:'); _ = memory.execute('create table kept(x)')", "")
		for i, pragmas := range []string{
			"journal_mode=wal", "journal_mode=delete", "journal_mode=memory", "locking_mode=exclusive; pragma journal_mode=wal",
		} {
			for j, before := range []string{"", "c.execute('insert into t values(0)')", "c.execute('pragma wal_checkpoint(truncate)').fetchall()"} {
				name := fmt.Sprintf("%d%d.db", i, j)
				b.value(fmt.Sprintf(`name = %q; c = sqlite3.connect(name)
c.executescript('pragma %s; pragma cache_size=5; create table t(x); insert into t values(0), (0), (0)')
%s
held = {'rows': c.execute('select * from t')}; _ = next(held['rows'])`, name, pragmas, before), "")
				// The second batch is not committed, and is too large for the cache.
				b.closed(b.exec(`fill = lambda: c.executemany('insert into t values(?)', [('x' * 99,)] * 2000)
fill(); c.commit()
if 'memory' not in c.execute('pragma journal_mode').fetchone(): fill()
os._exit(1)`), name)
				b.ends(b.exec("c.execute('insert into t values(3)')"), sandbox.Failed, "closed database")
				b.value(`c.close(); c = sqlite3.connect(name); c.execute('insert into t values(0)'); c.commit()
found = [c.execute(q).fetchone()[0] for q in ('select count(*) from t where x != 0', 'pragma integrity_check')]; c.close(); name, found`, fmt.Sprintf("('%s', [2000, 'ok'])", name))
			}
		}
		b.value("memory.execute('select count(*) from kept').fetchone()", "(0,)")
	})

	b.sub("cancellation", func(b box) {
		for _, source := range []string{"cancel()", "try: cancel()\nexcept ToolError: pass\nimport time; time.sleep(100)"} {
			ctx, cancel := context.WithCancel(b.Context())
			f := function("cancel", func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
				cancel()
				<-ctx.Done()
				return nil, ctx.Err()
			})
			b.value("y = 1", "")
			r, err := b.Exec(ctx, sandbox.Code{Source: "print('so far')\n" + source, Funcs: []sandbox.Func{f}})
			b.is(err, context.Canceled)
			b.equal(r.Output, "so far\n")
			b.value("y", "1")
		}
	})

	b.sub("death between steps", func(b box) {
		b.value(`import fcntl, os, threading, time
alive = open('alive', 'w'); fcntl.flock(alive, fcntl.LOCK_EX)
def die():
    while not os.path.exists('die'): time.sleep(0.01)
    os._exit(1)
threading.Thread(target=die).start()`, "")
		wait := "import fcntl, time; open('die', 'w'); fcntl.flock(open('alive'), fcntl.LOCK_EX); time.sleep(0.2)"
		b.command(sandbox.Command{Args: []string{b.Info().Python, "-c", wait}})
		b.equal(b.exec("1").Variables, sandbox.Lost)
		b.equal(b.exec("1").Variables, sandbox.Kept)
	})
}

// overrun sets x and runs source, which hangs, under a short time limit. On a slow
// machine that can pass before the code hangs, so it tries longer ones until the
// result has the output so far and the wanted variables.
func (b box) overrun(source string, want sandbox.Variables) (r sandbox.Result) {
	b.Helper()
	for limit := 200 * time.Millisecond; limit < 20*time.Second; limit *= 3 {
		b.value("x = ['before']", "")
		r = b.code(sandbox.Code{Source: source, Timeout: limit})
		if r.Output == "so far" && r.Variables == want {
			break
		}
	}
	return r
}

// stopped checks how a step ended that began with the prelude, and what it left.
func (b box) stopped(r sandbox.Result, status sandbox.Status, want sandbox.Variables, x string) {
	b.Helper()
	b.expect(r, r.Status == status && r.Variables == want, "the status %q and the variables %q", status, want)
	b.expect(r, r.Error != "" && strings.HasPrefix(r.Output, "so far"), "a reason and the output so far")
	b.value("x", x)
	b.released()
}

// prelude starts a child, changes x and prints, before a step hangs or dies.
const prelude = holder + "x.append('during'); print('so far', end='')\n"

// closed checks that a step was rolled back, with a note on the files that this closed.
func (b box) closed(r sandbox.Result, names string) {
	b.Helper()
	b.expect(r, r.Variables == sandbox.RolledBack, "a roll-back")
	b.expect(r, len(r.Notes) == 1 && strings.Contains(r.Notes[0], "closed: "+names+"."), "one note, which names %s", names)
}
