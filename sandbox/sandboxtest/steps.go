package sandboxtest

import (
	"strings"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/sandbox"
)

func testSteps(b box) {
	b.sub("variables and values", func(b box) {
		b.value("x = 20", "")
		b.value("def f(): return x + 1\nf() * 2", "42")
		b.value("'é' * 2", "'éé'")
		b.value("None", "")
		b.value("y = 1 + \\\nx", "")
		b.value("y = 1\ny += 1; y # two\n\n", "2")
		b.value("if x:\n    x", "")
		b.value("", "")
		b.value("__name__", "'__main__'")
		b.value("import os; os.getcwd() == os.path.realpath('"+b.Info().Workspace+"')", "True")
		b.value("import os; os.environ['HOME'], os.environ['TMPDIR']", "('"+b.Info().Home+"', '"+b.Info().Temp+"')")
		b.value("def g(a: int): pass\ng.__annotations__", "{'a': <class 'int'>}")
	})

	b.sub("output", func(b box) {
		r := b.exec(`import os, sys
print('a', end=''); print('b', file=sys.stderr); os.write(1, b'\xff\0'); _ = os.system('echo c')`)
		b.equal(r.Output, "ab\n\xff\x00c\n")
		b.ends(b.exec("input()"), sandbox.Failed, "EOFError")
		b.value("import subprocess; subprocess.run(['cat']).returncode", "0")
	})

	b.sub("output flood", func(b box) {
		r := b.exec("print('start'); print('é' * 3000000); print('end'); 'v' * 3000000")
		if !strings.HasPrefix(r.Output, "start\n") || !strings.HasSuffix(r.Output, "end\n") || !utf8.ValidString(r.Output) {
			b.Errorf("the head or the tail is damaged: %.40q", r.Output)
		}
		if len(r.Output) > 65<<10 || len(r.Value) > 65<<10 || r.Dropped < 5900000 {
			b.Errorf("kept %d bytes of output and %d of value, and dropped %d", len(r.Output), len(r.Value), r.Dropped)
		}
	})

	b.sub("exceptions", func(b box) {
		b.value("import json\ndef parse(text):\n    return json.loads(text)", "")
		r := b.ends(b.exec("kept = 1\nprint('before')\nparse('{')"), sandbox.Failed, "JSONDecodeError")
		b.expect(r, strings.Count(r.Error, `File "`) == 2 && strings.Contains(r.Error, "return json.loads(text)"), "the code's own two frames")
		b.equal(r.Output, "before\n")
		b.value("kept", "1")
		b.ends(b.exec("print('no')\ndef f(:"), sandbox.Failed, "SyntaxError")
		b.ends(b.exec("a\x00"), sandbox.Failed, "null bytes")
		b.ends(b.exec("def r(): r()\nr()"), sandbox.Failed, "RecursionError")
		b.ends(b.exec("raise KeyboardInterrupt"), sandbox.Failed, "KeyboardInterrupt")
		b.ends(b.exec("class E(Exception):\n    def __str__(self): raise self\nraise E"), sandbox.Failed, "E")
	})

	b.sub("exit", func(b box) {
		b.value("import sys; left = 1; sys.exit(0); left = 2", "")
		b.ends(b.exec("exit(3)"), sandbox.Failed, "SystemExit: 3")
		b.value("left", "1")
		b.value("import subprocess; subprocess.run(['cat']).returncode", "0") // exit closes sys.stdin
	})

	b.sub("ordinary Python", func(b box) {
		b.value("import asyncio\nasync def f():\n    await asyncio.sleep(0.01)\n    return 1\nasyncio.run(f())", "1")
		b.value("import threading\ngate = threading.Barrier(100)\nts = [threading.Thread(target=gate.wait) for _ in range(100)]\n"+
			"for t in ts: t.start()\nfor t in ts: t.join()", "")
		b.value("import dataclasses, pickle\n@dataclasses.dataclass\nclass P:\n    x: int\npickle.loads(pickle.dumps(P(1)))", "P(x=1)")
		b.value("import sqlite3\ndb = sqlite3.connect('db'); db.execute('create table t(a)'); _ = db.execute('insert into t values(7)')", "")
		b.value("db.commit(); n = db.execute('select a from t').fetchone(); db.close(); n", "(7,)")
		b.value("import inspect\ndef one(): return 1\ninspect.getsource(one)", `'def one(): return 1\n'`)
		b.value("open('mine.py', 'w').write('y = 5'); import mine; mine.y", "5")
		b.value("import os, tempfile\nwith tempfile.TemporaryDirectory() as d:\n    open(d + '/a', 'w').close(); os.chmod(d + '/a', 0o755)", "")
		// A lock or a pipe from one step is released by closing it in the next.
		b.value("import fcntl\nlock = open('lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX)", "")
		b.value("lock.close()\nwith open('lock') as f: fcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB)", "")
		b.value("import subprocess as sp\np = sp.Popen(['cat'], stdin=sp.PIPE, stdout=sp.PIPE)", "")
		b.value("p.communicate(b'x')", "(b'x', None)")
		b.value("try: os.wait()\nexcept ChildProcessError: none = True\nnone", "True")
		b.value("pid = os.fork()\nos.waitpid(pid, 0)[1] if pid else None", "0")
		b.value("import signal\ndef ring(*_): raise OSError\nsignal.signal(signal.SIGALRM, ring)\n"+
			"try: signal.setitimer(0, 0.01); signal.pause()\nexcept OSError: rang = True\nrang", "True")
	})

	b.sub("multiprocessing and loopback", func(b box) {
		if !b.has(sandbox.GuardPIDs) {
			b.Log("not promised without namespaces")
			return
		}
		b.value("import multiprocessing as mp\ndef square(n): return n * n\n"+
			"with mp.get_context('fork').Pool(2) as pool: out = pool.map(square, [2, 3])\nout", "[4, 9]")
		b.value("import socket\nwith socket.create_server(('127.0.0.1', 0)) as s:\n"+
			"    socket.create_connection(('localhost', s.getsockname()[1])).close()", "")
	})
}
