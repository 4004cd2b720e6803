package sandboxtest

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func testFunctions(b box) {
	b.sub("calls", func(b box) {
		echo := recorder("echo", new([]string))
		b.value("echo(1, b='é') == {'a': 1, 'b': 'é'}", "True", echo)
		b.value("'echo' in dir(), 'For the suite.' in echo.__doc__", "(True, True)", echo)
		b.value("len(echo('x' * 5000000)['a'])", "5000000", echo)
		b.value("from concurrent.futures import ThreadPoolExecutor as T\n"+
			"with T(8) as pool: got = [r['a'] for r in pool.map(echo, range(100))]\ngot == list(range(100))", "True", echo)
		b.value("saved = echo; echo = 3", "", echo)
		b.value("echo(2)", "{'a': 2}", echo)
		b.ends(b.exec("saved(1)"), sandbox.Failed, "not available")
		b.value("'echo' in dir()", "False")
	})

	b.sub("conversions", func(b box) {
		b.value("import dataclasses, datetime as d, decimal, enum, pathlib\n@dataclasses.dataclass\nclass P: x: tuple\nE = enum.Enum('E', 'A')", "")
		for source, want := range map[string]string{
			"[float('nan'), float('inf'), -float('inf'), 0.1, 2**70]": `[null,"Infinity","-Infinity",0.1,1180591620717411303424]`,
			"[d.date(2020, 1, 2), d.timedelta(minutes=1)]":            `["2020-01-02",60.0]`,
			`[b'\xff', {3, 1}, (1,), range(2), P((1,)), E.A]`:         `["/w==",[1,3],[1],[0,1],{"x":[1]},1]`,
			"[decimal.Decimal('1.10'), pathlib.Path('a/b')]":          `[1.10,"a/b"]`,
			"{1: True, None: 2}":                                      `{"1":true,"null":2}`,
		} {
			var calls []string
			b.value("_ = echo("+source+")", "", recorder("echo", &calls))
			b.equal(calls, []string{`{"a":` + want + `}`})
		}
	})

	b.sub("errors", func(b box) {
		echo := recorder("echo", new([]string))
		fail := function("fail", func(context.Context, json.RawMessage) (json.RawMessage, error) {
			return nil, errors.New("no luck")
		})
		b.value("try: fail()\nexcept ToolError as e: said = str(e)\nsaid", "'no luck'", fail)
		b.ends(b.exec("fail()", fail), sandbox.Failed, "\nToolError: no luck")
		b.ends(b.exec("echo(1, 2, 3)", echo), sandbox.Failed, "TypeError")
		b.ends(b.exec("echo(1, a=2)", echo), sandbox.Failed, "TypeError")
		b.ends(b.exec("echo(object())", echo), sandbox.Failed, "TypeError")
		b.ends(b.exec("loop = []; loop.append(loop); echo(loop)", echo), sandbox.Failed, "ValueError")
		b.value("try: fail()\nexcept ToolError: pass\n'goes on'", "'goes on'", final(fail))
	})

	b.sub("final", func(b box) {
		for _, source := range []string{
			"done(1); after = 1",
			"try: done(1)\nexcept: pass\nafter = 1",
			"try: done(1)\nexcept: done(2)",
			"try: done(1)\nfinally: echo(2)",
			"while True:\n    try: done(1)\n    except BaseException: pass",
			"try: done(1)\nexcept: raise ValueError",
		} {
			var calls []string
			b.value("after = 0\n"+source, "", final(recorder("done", &calls)), recorder("echo", &calls))
			b.equal(calls, []string{`{"a":1}`})
			b.value("after", "0")
		}
	})

	// A function outlasts its step's time limit. On a slow machine the step's own code
	// can too, so longer limits are tried.
	b.sub("time and commands", func(b box) {
		var limit time.Duration
		slow := function("slow", func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
			_, err := b.Exec(ctx, sandbox.Code{Source: "1"})
			b.is(err, sandbox.ErrBusy)
			time.Sleep(limit + 100*time.Millisecond)
			r, err := b.Sandbox.Run(ctx, sandbox.Command{Args: sh("cat note")})
			text, _ := json.Marshal(r.Output)
			return text, err
		})
		var r sandbox.Result
		for limit = 300 * time.Millisecond; limit < 20*time.Second && r.Status != sandbox.OK; limit *= 3 {
			r = b.code(sandbox.Code{Source: "with open('note', 'w') as f: f.write('hi')\nslow()", Funcs: []sandbox.Func{slow}, Timeout: limit})
		}
		b.equal(b.ends(r, sandbox.OK, "").Value, "'hi'")
	})
}

func function(name string, call func(context.Context, json.RawMessage) (json.RawMessage, error)) sandbox.Func {
	return sandbox.Func{Name: name, Doc: "For the suite.", Params: []string{"a", "b"}, Call: call}
}

func final(f sandbox.Func) sandbox.Func {
	f.Final = true
	return f
}

// recorder returns a function that returns its arguments, and appends them to calls.
func recorder(name string, calls *[]string) sandbox.Func {
	return function(name, func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
		*calls = append(*calls, string(args))
		return args, nil
	})
}
