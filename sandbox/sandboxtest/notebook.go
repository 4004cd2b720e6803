package sandboxtest

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func testNotebook(b box) {
	b.sub("streams", func(b box) {
		b.value("import codecs, gc, io, os, sys\nlog = sys.stdout", "")
		for _, line := range []string{
			"sys.stdout.reconfigure(encoding='utf-8', line_buffering=True); sys.stdin.reconfigure(encoding='utf-8')",
			"sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')",
			"sys.stdout = codecs.getwriter('utf-8')(sys.stdout.buffer)",
			"sys.stdout = os.fdopen(sys.stdout.fileno(), 'w', 1)",
		} {
			for range 2 { // models repeat their preamble in each step
				b.prints(line+"\ngc.collect()\nprint('é')", "é\n")
			}
		}
		b.prints("print('still open', file=log)", "still open\n")
		b.prints("sys.stdout = io.TextIOWrapper(sys.stdout.detach())\nprint(1)", "1\n")
		b.prints("print(sys.stdout is sys.__stdout__, sys.stdout.name, sys.stdout.isatty())", "True <stdout> False\n")
	})

	b.sub("redirected streams", func(b box) {
		for _, line := range []string{
			"sys.stdout = sys.stderr = io.StringIO()", "sys.stdout = open(os.devnull, 'w')", "sys.stdout.close()", "del sys.stdout",
			"os.dup2(os.open(os.devnull, os.O_WRONLY), 1)", "os.close(1); os.close(2)",
		} {
			for _, death := range []string{"1 / 0", "os._exit(1)"} {
				b.exec("import io, os, sys\n" + line + "\n" + death)
				b.prints("print(1); print(2, file=sys.stderr); _ = os.system('echo 3')", "1\n2\n3\n")
			}
		}
	})

	b.sub("terminal codes", func(b box) {
		const bar = "for i in range(20000): print(f'\\r{i} [#####]', end='')\nprint()\n" // more than Limits.Output
		b.prints(bar+"print('\\x1b[1;32mresult\\x1b[0m')\n"+bar, "19999 [#####]\nresult\n19999 [#####]\n")
		b.ends(b.exec("raise ValueError('\\x1b[1mone\\rtwo')"), sandbox.Failed, "ValueError: one\ntwo")
		script := sh(`printf '1\r2\n'; printf '\033[31m3' >&2`)
		b.gives(sandbox.Command{Args: script, Render: true}, sandbox.Result{Status: sandbox.OK, Output: "2\n", Stderr: "3"})
		b.equal(b.command(sandbox.Command{Args: script}).Output, "1\r2\n")
	})

	b.sub("pty", func(b box) {
		if !b.has(sandbox.GuardPIDs) { // without a /dev of its own, the terminals there are the user's
			b.ends(b.exec("import os; os.openpty()"), sandbox.Failed, "PermissionError")
			return
		}
		b.value(`import os, pty, subprocess
master, slave = pty.openpty()
subprocess.run(['sh', '-c', 'test -t 1 && printf tty'], stdout=slave)
found = os.read(master, 10), sorted(os.listdir('/dev/pts'))
os.close(master); os.close(slave)
found`, "(b'tty', ['0', 'ptmx'])")
	})

	b.sub("await", func(b box) {
		b.value("import asyncio\nawait asyncio.sleep(0, 42)", "42")
		b.value("async def make(): return asyncio.ensure_future(asyncio.sleep(0.01, 7))\ntask = await make()", "")
		b.value("got = await task\ngot", "7")
		b.value("asyncio.run(asyncio.sleep(0, 1))", "1")
		b.ends(b.exec("await asyncio.sleep(0)\n1 / 0"), sandbox.Failed, "ZeroDivisionError")
		b.ends(b.code(sandbox.Code{Source: "await asyncio.sleep(20)", Timeout: 200 * time.Millisecond}), sandbox.TimedOut, "")
		b.exec("import os; os._exit(1)")
		b.prints("print(await asyncio.sleep(0.01, 2))", "2\n")
		var calls []string
		b.prints("done(await asyncio.sleep(0, 3))\nprint('after')", "", final(recorder("done", &calls)))
		b.equal(calls, []string{`{"a":3}`})
	})

	b.sub("magics", func(b box) {
		b.prints("display('a', [1])", "a\n[1]\n")
		b.contains(b.prints("%matplotlib inline\nprint(1)", "1\n"), "%matplotlib was skipped")
		b.contains(b.prints("%%time\n%timeit -n 1 n = 2\nprint(n)", "2\n"), "ran once")
		b.contains(b.prints("for i in (1, 2):\n    !echo \"it's\" {i} $n \\\n  ${UNSET}x", "it's 1 2 x\nit's 2 2 x\n"), "shell command")
		b.prints("# A script.\n%%bash\nx=1\necho $x", "1\n")
		b.value("words = !echo a; echo b\nwords", "['a', 'b']")
		b.prints("!true\nprint('''\n!kept\n%kept''', 7\n%n)", "\n!kept\n%kept 1\n")
		r := b.exec("!exit 3\nprint('on')")
		b.expect(r, r.ExitCode == 3 && r.Output == "[exit status 3]\non\n", "the command's status, and the step to go on")
		r = b.ends(b.exec("print('first')\n%who"), sandbox.Failed, "SyntaxError")
		b.contains(strings.Join(r.Notes, "\n"), "there is no %who")
		b.ends(b.exec("!true\n1 / 0"), sandbox.Failed, "line 2")
	})

	b.sub("display", testDisplay)
	b.sub("streaming", testStreaming)

	b.sub("copied stubs", func(b box) {
		echo, done := recorder("echo", new([]string)), final(recorder("done", new([]string)))
		for _, body := range []string{"...", "pass", `"""Help."""`, "return {'success': True}", "raise NotImplementedError"} {
			b.contains(b.prints("def echo(a: int) -> str:\n    "+body+"\n\nprint(echo(1))", "{'a': 1}\n", echo), "echo was ignored")
		}
		b.contains(b.prints("def done(a):\n    print(a)\ndone(1)\nprint('after')", "", done), "done was ignored")
		b.contains(b.prints("def echo(a):\n    print(a)\necho(1)", "1\n", echo), "hides")
		b.contains(b.prints("done = 1", "", done), "does not call it")
		// A definition in a string gets no note.
		b.equal(b.prints("text = '''\ndef echo(a): pass'''\nprint(echo(2))", "{'a': 2}\n", echo), "")
	})

	b.sub("functions as source", func(b box) {
		var got struct{ A string }
		submit := function("submit", func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
			return nil, json.Unmarshal(args, &got)
		})
		b.value(`import functools, math as m
from collections import *
é = 'é'; SCALE = 2
x = unused = 5
@functools.lru_cache(None)
def helper(x): return m.floor(x) * SCALE
def area(x):
    return Counter([helper(x)])`, "")
		b.exec("1 / 0\nSCALE = 3\ndef area(x): return 'never defined'")
		b.value("import functools", "")
		b.ends(b.exec("submit(area)", submit), sandbox.Failed, "cannot leave the sandbox")
		submit.TakesSource = true
		b.value("submit(area)", "", submit)
		const want = "import functools, math as m\n\nfrom collections import *\n\nSCALE = 2\n\n" +
			"@functools.lru_cache(None)\ndef helper(x): return m.floor(x) * SCALE\n\ndef area(x):\n    return Counter([helper(x)])\n"
		b.equal(got.A, want)
		for _, steps := range [][]string{
			{"T = {}\nfor i in range(3): T[i] = 7\ndef f(): return T[2]"},
			{"L = []\ndef f(): return sum(L)", "L.append(7)"},
			{"N = 6\nN += 1\nM = N\nN = 0\ndef f(): return M + N"},
			{"from math import *\nfrom itertools import *\ndef f(): return floor(7.5)"},
			{"%matplotlib inline\ndef f(): return g()\ndef g(): return 1", "def g(): return 7"},
			{"class K:\n    n = 7\nf = lambda: K.n"},
		} {
			for _, step := range steps {
				b.value(step, "")
			}
			b.value("for fn in [f]: submit(fn)\ndef f(): return 'too late'", "", submit)
			r := b.command(sandbox.Command{Args: []string{b.Info().Python, "-c", got.A + "print(f())"}})
			b.expect(r, r.Output == "7\n", "7 from the source of %q:\n%s", steps, got.A)
		}
		b.ends(b.exec("submit(len)", submit), sandbox.Failed, "cannot leave the sandbox")
	})
}
