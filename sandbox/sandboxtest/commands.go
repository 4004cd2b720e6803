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

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/agentsmith/agentsmith/sandbox"
)

func commandTests() []test {
	return []test{
		{"results", testResults},
		{"streams", testStreams},
		{"broken streams", testBrokenStreams},
		{"background child", testBackground},
		{"timeout and cancellation", testCommandTimeout},
		{"concurrent", testConcurrent},
	}
}

func testResults(b box) {
	for _, c := range []struct {
		command sandbox.Command
		want    sandbox.Result
	}{
		{sandbox.Command{Args: sh("echo a; echo b >&2; exit 3")}, sandbox.Result{Status: sandbox.Failed, Output: "a\n", Stderr: "b\n", ExitCode: 3}},
		{sandbox.Command{Args: sh("echo a; echo b >&2; echo c"), Merge: true}, sandbox.Result{Status: sandbox.OK, Output: "a\nb\nc\n"}},
		{sandbox.Command{Args: []string{"printf", "%s|", "", "$a b", "\xff"}}, sandbox.Result{Status: sandbox.OK, Output: "|$a b|\xff|"}},
		{sandbox.Command{Args: sh("cat; mkdir sub; echo $A $PAGER"), Env: []string{"A=b=c"}}, sandbox.Result{Status: sandbox.OK, Output: "b=c cat\n"}},
		{sandbox.Command{Args: sh(`basename "$PWD" >/dev/stdout`), Dir: "sub"}, sandbox.Result{Status: sandbox.OK, Output: "sub\n"}},
		{sandbox.Command{Args: sh("yes | head -n 1")}, sandbox.Result{Status: sandbox.OK, Output: "y\n"}},
		{sandbox.Command{Args: sh("kill -9 $$")}, sandbox.Result{Status: sandbox.Killed, ExitCode: 137}},
	} {
		if diff := cmp.Diff(c.want, b.command(c.command), cmpopts.IgnoreFields(c.want, "Error", "Duration")); diff != "" {
			b.Errorf("%q (-want +got):\n%s", c.command.Args, diff)
		}
	}
	if r := b.command(sandbox.Command{Args: []string{"no-such-program"}}); r.ExitCode != 127 || !strings.Contains(r.Stderr, "no-such-program") {
		b.Errorf("a missing program gave %+v", r)
	}
	if r := b.command(sandbox.Command{Args: []string{"true"}, Dir: "absent"}); r.Status != sandbox.Failed || !strings.Contains(r.Stderr, "absent") {
		b.Errorf("a missing directory gave %+v", r)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

func testStreams(b box) {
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
	if r := b.command(sandbox.Command{Args: sh("wc -c"), Stdin: pr}); strings.TrimSpace(r.Output) != "3000000" {
		b.Errorf("the pipeline gave %+v", r)
	}
}

func testBrokenStreams(b box) {
	broken := errors.New("broken")
	pr, pw := io.Pipe()
	pr.CloseWithError(broken)
	for _, c := range []sandbox.Command{{Args: []string{"yes"}, Stdout: pw}, {Args: []string{"cat"}, Stdin: iotest.ErrReader(broken)}} {
		if _, err := b.Sandbox.Run(b.Context(), c); !errors.Is(err, broken) {
			b.Errorf("Run(%q) = %v, want the stream's error", c.Args, err)
		}
	}
}

func testBackground(b box) {
	const background = "(until [ -e go ]; do sleep 0.05; done; echo late; touch went) & echo early"
	if r := b.command(sandbox.Command{Args: sh(background)}); r.Status != sandbox.OK || r.Output != "early\n" {
		b.Errorf("got %+v", r)
	}
	b.ends(b.exec("import os; os._exit(1)"), sandbox.Killed, "") // takes no command's process with it
	b.ends(b.command(sandbox.Command{Args: sh("touch go; until [ -e went ]; do sleep 0.05; done")}), sandbox.OK, "")
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func testCommandTimeout(b box) {
	b.ends(b.command(sandbox.Command{Args: sh("sleep 100"), Timeout: 50 * time.Millisecond}), sandbox.TimedOut, "timed out")

	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	stubborn := "import signal; signal.signal(15, signal.SIG_IGN)" + holder + "print(flush=True); time.sleep(100)"
	_, err := b.Sandbox.Run(ctx, sandbox.Command{Args: []string{b.Info().Python, "-c", stubborn}, Stdout: writerFunc(cancel)})
	if !errors.Is(err, context.Canceled) {
		b.Errorf("cancelled Run = %v", err)
	}
	b.released()
}

func testConcurrent(b box) {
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
}
