package sandboxtest

import (
	"errors"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox"
)

type textWriter func(text string) error

func (f textWriter) Write(p []byte) (int, error) { return len(p), f(string(p)) }

func testStreaming(b box) {
	// Code waits for a file that the writer makes, so it ends only if its output has streamed.
	b.value("import os, sys, time\ndef after(name):\n    while not os.path.exists(name): time.sleep(0.005)", "")
	// streams checks that a step's writer and its Result both get want.
	streams := func(b box, code sandbox.Code, want string) sandbox.Result {
		b.Helper()
		var got strings.Builder
		code.Output = &got
		r := b.code(code)
		b.equal([]string{got.String(), r.Output}, []string{want, want})
		return r
	}

	b.sub("while it runs", func(b box) {
		var got string
		output := textWriter(func(text string) error {
			got += text
			b.touch(strings.TrimSpace(text))
			return nil
		})
		const source = "print('line'); after('line'); print('part', end='', file=sys.stderr); after('part'); _ = os.system('echo child')"
		r := b.ends(b.code(sandbox.Code{Source: source, Output: output}), sandbox.OK, "")
		b.equal([]string{got, r.Output}, []string{"line\npartchild\n", "line\npartchild\n"})
		b.prints("print('next')", "next\n")
		b.equal(got, r.Output)
	})

	b.sub("terminal codes", func(b box) {
		const source = "for i in range(999): print(f'\\r{i}', end='')\nprint('\\n\\x1b[31mred\\x1b[0m', end='')"
		streams(b, sandbox.Code{Source: source}, "998\nred")
	})

	b.sub("suspended", func(b box) {
		ask := identity("ask")
		code := sandbox.Code{Source: "print(1); ask(1); print(2)", Funcs: []sandbox.Func{unready(ask)}}
		parked := streams(b, code, "1\n")
		streams(b, sandbox.Code{Resume: parked.Ticket, Funcs: []sandbox.Func{ask}}, "2\n")
		streams(b, sandbox.Code{Source: "try: ask(1)\nfinally: print('dropped')", Funcs: code.Funcs}, "")
		streams(b, sandbox.Code{Source: "print(3)"}, "3\n")
	})

	b.sub("between steps", func(b box) {
		b.value("_ = os.system('(until test -e go; do sleep 0.01; done; echo late; touch gone) &')", "")
		b.gives(sandbox.Command{Args: sh("touch go; until test -e gone; do sleep 0.01; done")}, printed(""))
		streams(b, sandbox.Code{Source: "print(1)"}, "late\n1\n")
	})

	b.sub("failing writer", func(b box) {
		var writes int
		output := textWriter(func(string) error {
			writes++
			b.touch("failed")
			return errors.New("full")
		})
		r := b.ends(b.code(sandbox.Code{Source: "print(1); after('failed'); print(2)", Output: output}), sandbox.OK, "")
		b.equal([]any{r.Output, writes}, []any{"1\n2\n", 1})
	})

	b.sub("slow writer", func(b box) {
		var got string
		output := textWriter(func(text string) error {
			if got == "" { // neither the step nor a command may wait for this
				b.gives(sandbox.Command{Args: sh("touch stuck; until test -e printed; do sleep 0.01; done")}, printed(""))
			}
			got += text
			return nil
		})
		const source = "print(1); after('stuck'); print('é' * 150000); open('printed', 'w').close()"
		b.ends(b.code(sandbox.Code{Source: source, Output: output}), sandbox.OK, "")
		b.equal(got == "1\n"+strings.Repeat("é", 150000)+"\n", true)
	})
}
