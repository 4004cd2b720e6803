package sandboxtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
)

func (s suite) testSibling(t *testing.T) {
	b := s.open(t, s.base)
	b.check(sandbox.WriteFile(t.Context(), b.Sandbox, "own", nil))
	sibling, err := sandbox.OpenSibling(t.Context(), b.Sandbox, sandbox.Config{Limits: s.base.Limits})
	if errors.Is(err, errors.ErrUnsupported) {
		return
	}
	b.check(err)
	box{t, sibling}.value("import os, sys\nos.path.exists('own'), sys.executable", "(False, '"+b.Info().Python+"')")
	b.check(sibling.Close())
	b.value("6 * 7", "42")
}

func (s suite) testFork(t *testing.T) {
	b := s.open(t, s.base)
	early, err := sandbox.Fork(t.Context(), b.Sandbox)
	if errors.Is(err, errors.ErrUnsupported) {
		b.value("'it says so, and goes on'[:10]", "'it says so'")
		return
	}
	b.check(err)
	box{t, early}.value("6 * 7", "42")
	b.check(early.Close())

	b.sub("state", testForkState)
	b.sub("independence", testForkIndependence)
	b.sub("at once", testForksAtOnce)
	b.sub("busy", func(b box) {
		b.value("fork()", "", function("fork", func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
			_, err := sandbox.Fork(ctx, b.Sandbox)
			b.is(err, sandbox.ErrBusy)
			return nil, nil
		}))
	})
	t.Run("host workspace", s.testForkWorkspace)
	t.Run("guards", suite{sandbox.OpenerFunc(s.openFork), s.base}.testGuards)
}

// openFork returns the fork of a sandbox that has run a step and is closed.
func (s suite) openFork(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
	original, err := s.opener.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	defer original.Close()
	if _, err := original.Exec(ctx, sandbox.Code{Source: "forked = True"}); err != nil {
		return nil, err
	}
	return sandbox.Fork(ctx, original)
}

func (b box) fork() box {
	b.Helper()
	fork, err := sandbox.Fork(b.Context(), b.Sandbox)
	b.check(err)
	b.Cleanup(func() { b.is(fork.Close(), nil) })
	return box{b.T, fork}
}

func testForkState(b box) {
	b.value(`import asyncio, mmap, os, random, signal, tempfile, threading
rows = [{'n': n} for n in range(50_000)]; block = bytearray(b'x' * (5 << 20))
counter = (n for n in range(9)); next(counter); random.seed(1)
os.umask(0o027); os.environ['SET'] = 'by code'; os.makedirs('in/side'); os.chdir('in'); here = os.path.abspath('log')
log = open('log', 'w'); log.write('one '); log.flush(); log.write('two ')
os.symlink('log', 'link'); os.link('log', 'same'); open('tool', 'w').close(); os.chmod('tool', 0o751); os.utime('tool', ns=(1, 2))
for folder in 'HOME', 'TMPDIR': open(os.environ[folder] + '/kept', 'w').close()
with open('mapped', 'w+b') as f: f.write(b'file'); f.flush(); mapped = mmap.mmap(f.fileno(), 0)
shared = mmap.mmap(-1, 4); shared[:] = b'anon'; temp = tempfile.TemporaryFile(); noise = open('/dev/zero', 'rb')
caught = []; signal.signal(signal.SIGTERM, lambda *_: caught.append(1))
stop = threading.Event(); threading.Thread(target=stop.wait, args=[100]).start()
await asyncio.sleep(0)`, "")
	fork := b.fork()
	want, got := b.Info(), fork.Info()
	if got.ID == want.ID {
		b.Error("the fork has the same ID")
	}
	got.ID = want.ID
	b.equal(got, want)

	notes := fork.prints("print(temp.closed)", "True\n")
	b.contains(notes, "a temporary file")
	b.contains(notes, "threads that were running are gone")
	const look = `log.write(word); log.flush(); mapped[:], before = word.encode(), (mapped[:], shared[:]); shared[:] = word.encode()
block += bytes(5 << 20); signal.raise_signal(signal.SIGTERM); t = threading.Thread(target=stop.set); t.start(); t.join()
tool = os.stat('tool')
(rows[-1], len(block), next(counter), random.randrange(1000), oct(os.umask(0o027)), os.environ['SET'], os.listdir('side'), caught,
 noise.read(1), oct(tool.st_mode), tool.st_mtime_ns, [os.path.exists(os.environ[f] + '/kept') for f in ('HOME', 'TMPDIR')],
 await asyncio.sleep(0, 'loop'), before, os.readlink('link'), open(here).read(), open('same').read(), open('mapped').read())`
	const seen = `({'n': 49999}, 10485760, 1, 137, '0o27', 'by code', [], [1], b'\x00', '0o100751', 2, [True, True], ` +
		`'loop', (b'file', b'anon'), 'log', 'one two %[1]s', 'one two %[1]s', '%[1]s')`
	fork.value("word = 'copy'\n"+look, fmt.Sprintf(seen, "copy"))
	b.value("word = 'self'\n"+look, fmt.Sprintf(seen, "self"))
	b.value("os.chdir('..')", "")

	fork.equal(fork.exec("word = 'lost'; os._exit(1)").Variables, sandbox.RolledBack)
	fork.fork().value("def deep(n): return n and repr([deep(n - 1)])[:1]\nword, deep(300), open(here).read()", "('copy', '[', 'one two copy')")
}

func testForkIndependence(b box) {
	b.value("import os, socket, subprocess\nx = 'before'; open('file', 'w').close()", "")
	one := b.fork()
	two := one.fork()
	const serve = "server = socket.socket(); server.bind(('127.0.0.1', 8000)); server.listen(); child = subprocess.Popen(['sleep', '100'])\n"
	two.value(serve, "")
	// Only a sandbox that has process ids of its own is asked to signal them all.
	if one.has(sandbox.GuardPIDs) && one.has(sandbox.GuardSignals) {
		one.value(serve+"os.kill(-1, 9)", "")
	}
	one.value("x = 'after'; os.remove('file')", "")
	b.check(one.Close())
	two.value("x, os.path.exists('file'), child.poll()", "('before', True, None)")
	b.value("x, os.path.exists('file')", "('before', True)")
}

func testForksAtOnce(b box) {
	b.value("x = 10", "")
	var forks sync.WaitGroup
	for i := range 3 {
		forks.Go(func() {
			b.sub(fmt.Sprint(i), func(b box) { b.fork().value(fmt.Sprint("x += ", i, "\nx"), fmt.Sprint(10+i)) })
		})
	}
	forks.Wait()
}

// testForkWorkspace checks from the host's side that a fork works on a copy of the workspace,
// and on the same Read and Write.
func (s suite) testForkWorkspace(t *testing.T) {
	c, secret := s.base, filepath.Join(t.TempDir(), "secret")
	c.Workspace = t.TempDir()
	c.Read, c.Write = []string{c.Workspace + "/data/in"}, []string{c.Workspace + "/out"}
	box{T: t}.check(errors.Join(os.MkdirAll(c.Read[0], 0o755), os.Mkdir(c.Write[0], 0o755), os.WriteFile(c.Read[0]+"/a", []byte("a"), 0o644),
		os.WriteFile(c.Workspace+"/file", []byte("host"), 0o644), os.WriteFile(secret, []byte("secret"), 0o644)))
	b := s.open(t, c)
	b.value(fmt.Sprintf("import os; os.symlink(%q, 'leak'); file = open('file', 'a'); both = open('out/both', 'w')", secret), "")
	fork := b.fork().fork()
	b.equal([]string{fork.Info().Workspace, fork.Info().HostWorkspace}, []string{b.Info().Workspace, ""})
	fork.value("file.write(' fork'); file.close(); open('new', 'w').close(); open('out/made', 'w').close()\n"+
		"open('file').read(), open('data/in/a').read(), os.path.exists('leak'), both.closed", "('host fork', 'a', False, True)")
	fork.ends(fork.exec("open('data/in/b', 'w')"), sandbox.Failed, "Errno")

	text, err := os.ReadFile(c.Workspace + "/file")
	b.check(err)
	b.equal(string(text), "host")
	_, err = os.Stat(c.Workspace + "/new")
	b.is(err, os.ErrNotExist)
	_, err = os.Stat(c.Write[0] + "/made")
	b.check(err)
}
