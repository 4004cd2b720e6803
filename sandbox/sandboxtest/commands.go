package sandboxtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing/fstest"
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
		b.expect(r, r.Status == sandbox.OK && r.Output == "" && bytes.Equal(out.Bytes(), data), "all input in Stdout, which has %d bytes", out.Len())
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
				script := fmt.Sprintf("touch n%d; until set -- n?; [ $# = 8 ]; do sleep 0.05; done; echo %[1]d", i)
				r, err := b.Sandbox.Run(b.Context(), sandbox.Command{Args: sh(script)})
				b.expect(r, r.Output == fmt.Sprintln(i), "the output %d; the error is %v", i, err)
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

// testFiles tests the functions on files, which run commands.
func testFiles(b box) {
	b.sub("files", func(b box) {
		ctx := b.Context()
		for name, data := range map[string][]byte{
			"empty": {}, "-": []byte("a\r\nb"), "new dir/$(x) 'é\n": noise(300 << 10), b.Info().Temp + "/a": {0},
		} {
			b.check(sandbox.WriteFile(ctx, b.Sandbox, name, data))
			if got, err := sandbox.ReadFile(ctx, b.Sandbox, name, int64(len(data))); err != nil || !bytes.Equal(got, data) {
				b.Errorf("%q came back as %d of %d bytes, %v", name, len(got), len(data), err)
			}
		}
		_, err := sandbox.ReadFile(ctx, b.Sandbox, "-", 3)
		b.is(err, sandbox.ErrTooLarge)
		_, err = sandbox.ReadFile(ctx, b.Sandbox, "absent", 3)
		b.is(err, fs.ErrNotExist)
		b.command(sandbox.Command{Args: sh("mkfifo pipe; chmod 755 empty")})
		for _, name := range []string{"pipe", "new dir", "/dev/zero"} {
			_, err := sandbox.ReadFile(ctx, b.Sandbox, name, 3)
			b.contains(fmt.Sprint(err), "regular")
		}
		b.check(sandbox.WriteFile(ctx, b.Sandbox, "empty", []byte("#!/bin/sh\n")))
		b.ends(b.command(sandbox.Command{Args: []string{"./empty"}}), sandbox.OK, "")
	})

	b.sub("trees", func(b box) {
		tree := fstest.MapFS{
			"run":                              {Data: []byte("#!/bin/sh\r\n"), Mode: 0o755},
			"a/.é/" + strings.Repeat("n", 200): {Data: noise(200 << 10), Mode: 0o644},
			"empty":                            {Mode: fs.ModeDir | 0o755},
			"link":                             {Data: []byte("run"), Mode: fs.ModeSymlink},
		}
		out := b.TempDir()
		b.check(sandbox.CopyIn(b.Context(), b.Sandbox, "tree", tree))
		for range 2 { // the second replaces the first
			b.check(sandbox.CopyOut(b.Context(), b.Sandbox, "tree", out, 1<<20))
		}
		for name, want := range tree {
			info, err := os.Lstat(filepath.Join(out, name))
			b.check(err)
			data, _ := os.ReadFile(filepath.Join(out, name))
			if target, err := os.Readlink(filepath.Join(out, name)); err == nil {
				data = []byte(target)
			}
			if info.Mode().Type() != want.Mode.Type() || !bytes.Equal(data, want.Data) || name == "run" && info.Mode()&0o100 == 0 {
				b.Errorf("%s came back as %v with %d bytes", name, info.Mode(), len(data))
			}
		}
		b.is(sandbox.CopyOut(b.Context(), b.Sandbox, "tree", b.TempDir(), 100<<10), sandbox.ErrTooLarge)
		b.is(sandbox.CopyOut(b.Context(), b.Sandbox, "absent", b.TempDir(), 1), fs.ErrNotExist)
	})

	b.sub("symbolic links", func(b box) {
		ctx, out, canary := b.Context(), b.TempDir(), filepath.Join(b.TempDir(), "canary")
		b.check(os.WriteFile(canary, []byte("secret"), 0o600))
		b.command(sandbox.Command{Args: append(sh(`mkdir links && ln -s "$0" links/a`), canary)})
		if got, _ := sandbox.ReadFile(ctx, b.Sandbox, "links/a", 100); string(got) == "secret" {
			b.Error("ReadFile followed a link to the host")
		}
		_ = sandbox.WriteFile(ctx, b.Sandbox, "links/a", []byte("changed")) // the host's file is what counts
		b.check(sandbox.CopyOut(ctx, b.Sandbox, "links", out, 100))
		b.command(sandbox.Command{Args: sh("rm links/a; echo changed >links/a")})
		b.check(sandbox.CopyOut(ctx, b.Sandbox, "links", out, 100))
		got, _ := os.ReadFile(canary)
		b.equal(string(got), "secret") // nothing was written through the link
	})
}
