package sandboxtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing/iotest"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func testCommands(b box) {
	b.sub("results", func(b box) {
		b.gives(sandbox.Command{Args: sh("echo a; echo b >&2; exit 3")}, sandbox.Result{Status: sandbox.Failed, Output: "a\n", Stderr: "b\n", ExitCode: 3})
		b.gives(sandbox.Command{Args: sh("echo a; echo b >&2; echo c"), Merge: true}, printed("a\nb\nc\n"))
		b.gives(sandbox.Command{Args: []string{"printf", "%s|", "", "$a b", "\xff"}}, printed("|$a b|\xff|"))
		b.gives(sandbox.Command{Args: sh("cat; mkdir sub; echo $A $PAGER"), Env: []string{"A=b=c"}}, printed("b=c cat\n"))
		b.gives(sandbox.Command{Args: sh(`basename "$PWD" >/dev/stdout`), Dir: "sub"}, printed("sub\n"))
		b.gives(sandbox.Command{Args: sh("yes | head -n 1")}, printed("y\n")) // with SIGPIPE ignored, yes would report an error
		b.gives(sandbox.Command{Args: sh("kill -9 $$")}, sandbox.Result{Status: sandbox.Killed, ExitCode: 137})
		missing := b.command(sandbox.Command{Args: []string{"no-such-program"}})
		b.equal(missing.ExitCode, 127)
		b.contains(missing.Stderr, "no-such-program")
		nowhere := b.ends(b.command(sandbox.Command{Args: []string{"true"}, Dir: "absent"}), sandbox.Failed, "")
		b.contains(nowhere.Stderr, "absent")
	})

	b.sub("streams", func(b box) {
		data := noise(5 << 20)
		var out bytes.Buffer
		r := b.command(sandbox.Command{Args: []string{"cat"}, Stdin: bytes.NewReader(data), Stdout: &out})
		if r.Status != sandbox.OK || r.Output != "" || !bytes.Equal(out.Bytes(), data) {
			b.Errorf("cat gave %+v and %d of %d bytes", r, out.Len(), len(data))
		}
		if r := b.command(sandbox.Command{Args: []string{"cat"}, Stdin: bytes.NewReader(data)}); len(r.Output) > 65<<10 || r.Dropped < 4<<20 {
			b.Errorf("kept %d bytes and dropped %d", len(r.Output), r.Dropped)
		}
		b.ends(b.command(sandbox.Command{Args: []string{"true"}, Stdin: bytes.NewReader(data)}), sandbox.OK, "")

		// One command feeds another through the host.
		pr, pw := io.Pipe()
		var feeding sync.WaitGroup
		defer feeding.Wait()
		defer pr.Close()
		feeding.Go(func() {
			_, err := b.Sandbox.Run(b.Context(), sandbox.Command{Args: sh("head -c 3000000 /dev/zero"), Stdout: pw})
			pw.CloseWithError(err)
		})
		b.equal(strings.TrimSpace(b.command(sandbox.Command{Args: sh("wc -c"), Stdin: pr}).Output), "3000000")
	})

	b.sub("broken streams", func(b box) {
		broken := errors.New("broken")
		pr, pw := io.Pipe()
		pr.CloseWithError(broken)
		for _, c := range []sandbox.Command{{Args: []string{"yes"}, Stdout: pw}, {Args: []string{"cat"}, Stdin: iotest.ErrReader(broken)}} {
			_, err := b.Sandbox.Run(b.Context(), c)
			b.is(err, broken)
		}
	})

	b.sub("background child", func(b box) {
		const background = "(until [ -e go ]; do sleep 0.05; done; echo late; touch went) & echo early"
		b.gives(sandbox.Command{Args: sh(background)}, printed("early\n"))
		b.ends(b.exec("import os; os._exit(1)"), sandbox.Killed, "") // takes no command's process with it
		b.ends(b.command(sandbox.Command{Args: sh("touch go; until [ -e went ]; do sleep 0.05; done")}), sandbox.OK, "")
	})

	b.sub("timeout and cancellation", func(b box) {
		b.ends(b.command(sandbox.Command{Args: sh("sleep 100"), Timeout: 50 * time.Millisecond}), sandbox.TimedOut, "timed out")

		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		stubborn := "import signal; signal.signal(15, signal.SIG_IGN)" + holder + "print(flush=True); time.sleep(100)"
		_, err := b.Sandbox.Run(ctx, sandbox.Command{Args: []string{b.Info().Python, "-c", stubborn}, Stdout: writerFunc(cancel)})
		b.is(err, context.Canceled)
		b.released()
	})

	b.sub("concurrent", func(b box) {
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				// None ends before all have started.
				script := fmt.Sprintf("touch n%d; until [ $(ls n? | wc -l) = 8 ]; do sleep 0.05; done; echo %[1]d", i)
				if r, err := b.Sandbox.Run(b.Context(), sandbox.Command{Args: sh(script)}); r.Output != fmt.Sprintln(i) {
					b.Errorf("command %d gave %+v, %v", i, r, err)
				}
			})
		}
		wg.Wait()
	})
}

func noise(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

// A writerFunc is called at each write.
type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
