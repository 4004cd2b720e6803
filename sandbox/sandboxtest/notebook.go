package sandboxtest

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func notebookTests() []test {
	return []test{
		{"streams", testStandardStreams},
		{"redirected streams", testRedirection},
		{"terminal codes", testTerminalCodes},
		{"pty", testPTY},
		{"await", testAwait},
		{"magics", testMagics},
		{"copied stubs", testStubs},
		{"functions as source", testSource},
	}
}

// prints checks that source succeeds with the given output, and returns its notes.
func (b box) prints(source, want string, funcs ...sandbox.Func) string {
	b.Helper()
	r := b.exec(source, funcs...)
	if r.Status != sandbox.OK || r.Output != want {
		b.Errorf("%s\ngave %+v\nwant the output %q", source, r, want)
	}
	return strings.Join(r.Notes, "\n")
}

func (b box) noted(notes, want string) {
	b.Helper()
	if !strings.Contains(notes, want) {
		b.Errorf("the notes %q lack %q", notes, want)
	}
}

func testStandardStreams(b box) {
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
}

func testRedirection(b box) {
	for _, line := range []string{
		"sys.stdout = sys.stderr = io.StringIO()", "sys.stdout = open(os.devnull, 'w')", "sys.stdout.close()", "del sys.stdout",
		"os.dup2(os.open(os.devnull, os.O_WRONLY), 1)", "os.close(1); os.close(2)",
	} {
		for _, death := range []string{"1 / 0", "os._exit(1)"} {
			b.exec("import io, os, sys\n" + line + "\n" + death)
			b.prints("print(1); print(2, file=sys.stderr); _ = os.system('echo 3')", "1\n2\n3\n")
		}
	}
}

func testTerminalCodes(b box) {
	const bar = "for i in range(20000): print(f'\\r{i} [#####]', end='')\nprint()\n" // more than Limits.Output
	b.prints(bar+"print('\\x1b[1;32mresult\\x1b[0m')\n"+bar, "19999 [#####]\nresult\n19999 [#####]\n")
	b.ends(b.exec("raise ValueError('\\x1b[1mone\\rtwo')"), sandbox.Failed, "ValueError: one\ntwo")
	script := sh(`printf '1\r2\n'; printf '\033[31m3' >&2`)
	if r := b.command(sandbox.Command{Args: script, Render: true}); r.Output != "2\n" || r.Stderr != "3" {
		b.Errorf("rendered: %+v", r)
	}
	if r := b.command(sandbox.Command{Args: script}); r.Output != "1\r2\n" {
		b.Errorf("not rendered: %+v", r)
	}
}

func testPTY(b box) {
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
}

func testAwait(b box) {
	b.value("import asyncio\nawait asyncio.sleep(0, 42)", "42")
	b.value("async def make(): return asyncio.ensure_future(asyncio.sleep(0.01, 7))\ntask = await make()", "")
	b.value("got = await task\ngot", "7")
	b.value("asyncio.run(asyncio.sleep(0, 1))", "1")
	b.ends(b.exec("await asyncio.sleep(0)\n1 / 0"), sandbox.Failed, "ZeroDivisionError")
	b.ends(b.code(sandbox.Code{Source: "await asyncio.sleep(20)", Timeout: 200 * time.Millisecond}), sandbox.TimedOut, "")
	b.exec("import os; os._exit(1)")
	b.prints("print(await asyncio.sleep(0.01, 2))", "2\n")
	var calls []string
	done := recorder("done", &calls)
	done.Final = true
	if b.prints("done(await asyncio.sleep(0, 3))\nprint('after')", "", done); len(calls) != 1 {
		b.Errorf("the final function got %q", calls)
	}
}

func testMagics(b box) {
	b.prints("display('a', [1])", "a\n[1]\n")
	b.noted(b.prints("%matplotlib inline\nprint(1)", "1\n"), "%matplotlib was skipped")
	b.noted(b.prints("%%time\n%timeit -n 1 n = 2\nprint(n)", "2\n"), "ran once")
	b.noted(b.prints("for i in (1, 2):\n    !echo \"it's\" {i} $n \\\n  ${UNSET}x", "it's 1 2 x\nit's 2 2 x\n"), "shell command")
	b.prints("# A script.\n%%bash\nx=1\necho $x", "1\n")
	b.value("words = !echo a; echo b\nwords", "['a', 'b']")
	b.prints("!true\nprint('''\n!kept\n%kept''', 7\n%n)", "\n!kept\n%kept 1\n")
	if r := b.exec("!exit 3\nprint('on')"); r.ExitCode != 3 || r.Output != "[exit status 3]\non\n" {
		b.Errorf("a command that fails: %+v", r)
	}
	r := b.exec("print('first')\n%who")
	b.ends(r, sandbox.Failed, "SyntaxError")
	b.noted(strings.Join(r.Notes, "\n"), "there is no %who")
	b.ends(b.exec("!true\n1 / 0"), sandbox.Failed, "line 2")
}

func testStubs(b box) {
	echo, done := recorder("echo", new([]string)), recorder("done", new([]string))
	done.Final = true
	for _, body := range []string{"...", "pass", `"""Help."""`, "return {'success': True}", "raise NotImplementedError"} {
		b.noted(b.prints("def echo(a: int) -> str:\n    "+body+"\n\nprint(echo(1))", "{'a': 1}\n", echo), "echo was ignored")
	}
	b.noted(b.prints("def done(a):\n    print(a)\ndone(1)\nprint('after')", "", done), "done was ignored")
	b.noted(b.prints("def echo(a):\n    print(a)\necho(1)", "1\n", echo), "hides")
	b.noted(b.prints("done = 1", "", done), "does not call it")
	if notes := b.prints("text = '''\ndef echo(a): pass'''\nprint(echo(2))", "{'a': 2}\n", echo); notes != "" {
		b.Errorf("a definition in a string got the notes %q", notes)
	}
}

func testSource(b box) {
	var got struct{ A string }
	keep := function("keep", func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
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
	b.ends(b.exec("keep(area)", keep), sandbox.Failed, "cannot leave the sandbox")
	keep.TakesSource = true
	b.value("keep(area)", "", keep)
	const want = "import functools, math as m\n\nfrom collections import *\n\nSCALE = 2\n\n" +
		"@functools.lru_cache(None)\ndef helper(x): return m.floor(x) * SCALE\n\ndef area(x):\n    return Counter([helper(x)])\n"
	if got.A != want {
		b.Errorf("got the source\n%s\nwant\n%s", got.A, want)
	}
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
		b.value("for fn in [f]: keep(fn)\ndef f(): return 'too late'", "", keep)
		if r := b.command(sandbox.Command{Args: []string{b.Info().Python, "-c", got.A + "print(f())"}}); r.Output != "7\n" {
			b.Errorf("%q gave the source\n%s\n%+v", steps, got.A, r)
		}
	}
	b.ends(b.exec("keep(len)", keep), sandbox.Failed, "cannot leave the sandbox")
}
