package sandboxtest

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/sandbox"
)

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
		if got, _ := os.ReadFile(canary); string(got) != "secret" {
			b.Error("a host file was written through a link")
		}
	})
}
