package rlimit

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
)

func fork(t *testing.T, box sandbox.Sandbox) sandbox.Sandbox {
	t.Helper()
	copied, err := sandbox.Fork(t.Context(), box)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { copied.Close() })
	return copied
}

// The conformance suite passes an executor that cannot fork, so this says which can.
func TestOnlyNamespacesFork(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Server) {
		copied, err := sandbox.Fork(t.Context(), open(t, s, sandbox.Config{}))
		if err == nil {
			copied.Close()
		}
		if mode := s.options.Isolation; (err == nil) != (mode == Namespaces) || err != nil && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("Fork = %v", err)
		}
	})
}

// With a thread the spare comes from os.fork, at which matplotlib closes its fonts.
func TestForkAndRollBackWithPandasAndMatplotlib(t *testing.T) {
	t.Parallel()
	box := open(t, serve(t, options(Namespaces)), sandbox.Config{Python: testenv.Python(t)})
	expect(t, box, `import os, threading, time, numpy as np, pandas as pd
frame = pd.DataFrame(np.arange(2_000_000.0).reshape(-1, 4)); frame.head().plot().figure.savefig('one.png')
threading.Thread(target=time.sleep, args=[100]).start()`, "")
	const use = "frame.tail().plot().figure.savefig('two.png'); float(frame[3].sum()), sorted(os.listdir())"
	const want = "(500000500000.0, ['one.png', 'two.png'])"
	copied := fork(t, box)
	expect(t, box, "del frame; os._exit(1)", "status 1")
	expect(t, box, use, want)
	expect(t, copied, use, want)
}

func TestForkCopiesMemoryThatCannotBeRead(t *testing.T) {
	t.Parallel()
	box := open(t, serve(t, options(Namespaces)), sandbox.Config{})
	expect(t, box, `import ctypes, mmap
page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE); page[:4] = b'kept'
protect = lambda rights: ctypes.CDLL(None).mprotect(ctypes.byref(ctypes.c_char.from_buffer(page)), mmap.PAGESIZE, rights)
protect(0)`, "0")
	expect(t, fork(t, box), "protect(3); before = page[:4]; page.madvise(mmap.MADV_DONTNEED); before, page[:4]", `(b'kept', b'\x00\x00\x00\x00')`)
}

func TestForkRefusals(t *testing.T) {
	t.Parallel()
	s := serve(t, options(Namespaces))
	for source, want := range map[string]string{
		"import mmap; sparse = mmap.mmap(-1, 1 << 30)":                       "memory limit",
		"for name in 'ab': open(name, 'w').truncate(6 << 20)":                "larger than the limit",
		"import os\nfor _ in range(300): os.mkdir('deep'); os.chdir('deep')": "directories deep",
	} {
		box := open(t, s, sandbox.Config{Limits: sandbox.Limits{Disk: 8 << 20}})
		expect(t, box, "x = 1\n"+source, "")
		if _, err := sandbox.Fork(t.Context(), box); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\nFork = %v, want an error with %q", source, err, want)
		}
		expect(t, box, "x", "1")
	}
}

// Code can change what the config's paths lead to, where they lie in a directory that it may write.
func TestForkSharesNoMoreThanItsOriginal(t *testing.T) {
	t.Parallel()
	s := serve(t, options(Namespaces))
	for name, c := range map[string]struct{ workspace, read, write, change, want string }{
		"a new target":          {"w", "w/link", "", "os.remove('link'); os.symlink('../secret', 'link')", ""},
		"a new directory":       {"w", "", "w/a/b", "shutil.rmtree('a'); os.makedirs('a/b')", ""},
		"a link to write":       {"w", "", "w/a/b", "shutil.rmtree('a/b'); os.symlink('../../secret', 'a/b')", "has been replaced"},
		"a link to read":        {"w", "w/a/b", "", "os.rename('a', 'c'); os.mkdir('a'); os.symlink('../../secret', 'a/b')", "has been replaced"},
		"a read-only one moved": {"", "w/a/b", "w", "os.rename('a', 'c'); os.makedirs('a/b')", "has been replaced"},
		"a link as workspace":   {"w/a/b", "", "w", "shutil.rmtree('a/b'); os.symlink('../../secret', 'a/b')", "has been replaced"},
	} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			testenv.Check(t, errors.Join(os.MkdirAll(top+"/w/a/b", 0o755), os.MkdirAll(top+"/secret/key", 0o755),
				os.Mkdir(top+"/data", 0o755), os.Symlink("../data", top+"/w/link")))
			config := sandbox.Config{Env: []string{"TOP=" + top}}
			if c.workspace != "" {
				config.Workspace = top + "/" + c.workspace
			}
			if c.read != "" {
				config.Read = []string{top + "/" + c.read}
			}
			if c.write != "" {
				config.Write = []string{top + "/" + c.write}
			}
			box := open(t, s, config)
			expect(t, box, "import glob, os, shutil; os.chdir(os.environ['TOP'] + '/w')", "")
			early := fork(t, box)
			expect(t, box, c.change+"; 'changed'", "'changed'")
			for _, from := range []sandbox.Sandbox{box, early} {
				copied, err := sandbox.Fork(t.Context(), from)
				if err != nil {
					if c.want == "" || !strings.Contains(err.Error(), c.want) {
						t.Errorf("Fork = %v", err)
					}
					continue
				}
				defer copied.Close()
				if c.want != "" && from == box {
					t.Error("it was forked")
				}
				expect(t, copied, "glob.glob(os.environ['TOP'] + '/**/key', recursive=True)", "[]")
			}
		})
	}
}

func TestForkOfAForkHasItsNotes(t *testing.T) {
	t.Parallel()
	box := open(t, serve(t, options(Namespaces)), sandbox.Config{})
	expect(t, box, "import sqlite3; db = sqlite3.connect('kept.db'); db.execute('create table t(a)'); 1", "1")
	r, err := fork(t, fork(t, box)).Exec(t.Context(), sandbox.Code{Source: "1"})
	if err != nil || len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "kept.db") {
		t.Errorf("notes %q, %v", r.Notes, err)
	}
}

// A hook keeps the spare from ever going to sleep, for a bounded time.
func TestForkEndsWithItsContext(t *testing.T) {
	t.Parallel()
	box := open(t, serve(t, options(Namespaces)), sandbox.Config{})
	expect(t, box, "import signal, time; x = 1; signal.sigwait = lambda _: time.sleep(60)", "")
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := sandbox.Fork(ctx, box); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Fork = %v", err)
	}
	expect(t, box, "x", "1")
}

func TestSpareComesBackAfterARest(t *testing.T) {
	t.Parallel()
	box := open(t, serve(t, options(Namespaces)), sandbox.Config{})
	expect(t, box, "import os; x = 1", "")
	// The supervisor, the worker and this shell are all that is left.
	const rest = `for i in $(seq 300); do sleep 0.1; set -- /proc/[0-9]*; [ $# = 3 ] && exit; done; exit 1`
	if r, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", rest}}); err != nil || r.Status != sandbox.OK {
		t.Fatalf("the spare stays: %+v, %v", r, err)
	}
	expect(t, box, "x = 2; os._exit(1)", "status 1")
	expect(t, box, "x", "1")
}
