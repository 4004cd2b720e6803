package sandboxtest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

func (s suite) testConfig(t *testing.T) {
	c, write := s.base, filepath.Join(t.TempDir(), `a, "b"`)
	c.Workspace, c.Write = t.TempDir(), []string{write}
	c.Env, c.CommandEnv = []string{"A=both", "B=both"}, []string{"B=commands"}
	c.Imports = []string{"os", "xml.*", "datetime", "dataclasses"}
	box{T: t}.check(os.Mkdir(write, 0o755))
	b := s.open(t, c)
	b.sub("directories", func(b box) {
		b.value(fmt.Sprintf("for path in ('made', %q): open(path, 'w').close()", write+"/made"), "")
		for _, dir := range []string{c.Workspace, write} {
			_, err := os.Stat(filepath.Join(dir, "made"))
			b.check(err)
		}
	})
	b.sub("no set-user-id file", func(b box) {
		b.exec("import os; open('mine', 'w').close(); os.chmod('mine', 0o4755)")
		if info, err := os.Stat(filepath.Join(c.Workspace, "mine")); err != nil || info.Mode()&os.ModeSetuid != 0 {
			b.Errorf("the host has %v, %v", info, err)
		}
	})
	b.sub("environment", func(b box) {
		b.value("import os; os.environ['A'], os.environ['B']", "('both', 'both')")
		b.gives(sandbox.Command{Args: sh("echo $A $B")}, printed("both commands\n"))
	})
	b.sub("imports", func(b box) {
		b.value("import xml.dom; from xml import sax; from os import path", "")
		b.value("import datetime; datetime.datetime.strptime('2020', '%Y').year", "2020")
		b.value("import dataclasses\n@dataclasses.dataclass\nclass P: x: int\nP(1)", "P(x=1)")
		b.value("def later(): import socket\ntry: later()\nexcept ImportError: caught = 1\ncaught", "1")
		b.ends(b.exec("import json"), sandbox.Failed, "xml.*")
		b.ends(b.exec("__import__('json')"), sandbox.Failed, "ImportError")
		for _, call := range []string{"eval('1')", "exec('1')", "compile('1', '', 'eval')"} {
			b.value("try: "+call+"; caught = 0\nexcept Exception: caught = 1\ncaught", "1")
		}
	})

	c.Workspace = filepath.Join(c.Workspace, "absent")
	if opened, err := s.opener.Open(t.Context(), c); err == nil {
		opened.Close()
		t.Error("opened a workspace that does not exist")
	}
}

// testLimits checks what a limit leaves of the session. The guards check that it holds.
func (s suite) testLimits(t *testing.T) {
	c := s.base
	c.Limits = sandbox.Limits{Time: time.Minute, Memory: 96 << 20, Disk: 8 << 20, OpenFiles: 64, Output: 1000}
	b := s.open(t, c)
	b.value("import mmap, os, time\nx = 1", "")
	b.sub("one allocation", func(b box) {
		b.ends(b.exec("x = 2; big = b'x' * (400 << 20); time.sleep(3); del big"), sandbox.OutOfMemory, "MemoryError")
		// With a free-threaded Python or gVisor no rlimit refuses the allocation, so the step is rolled back.
		b.value("import sys; x == (1 if 't' in sys.abiflags or os.path.exists('/proc/sentry-meminfo') else 2)", "True")
	})
	b.sub("shared memory", func(b box) {
		r := b.exec("m = mmap.mmap(-1, 300 << 20)\nfor _ in range(300): m.write(b'x' * (1 << 20))\ntime.sleep(3); m.close()")
		b.ends(r, sandbox.OutOfMemory, "96 MiB")
		b.value("x > 0", "True")
	})
	b.sub("reading what fills most of it", func(b box) {
		b.value("texts = [str(i) for i in range(900_000)]", "")
		for range 2 { // each count of references is written to, so the spare shares no page with the step
			b.value("n = sum(map(len, texts))\ntime.sleep(0.2)\nn", "5288890")
		}
		b.value("del texts", "")
	})
	b.sub("open files", func(b box) {
		b.ends(b.exec("[open(os.devnull) for _ in range(100)]"), sandbox.Failed, "Too many open files")
	})
	b.sub("output", func(b box) {
		r := b.exec("print('x' * 4999)")
		b.expect(r, r.Dropped == 4000 && strings.Contains(r.Output, "4000"), "4000 bytes dropped")
	})
	b.sub("disk", func(b box) {
		const fill = "for name in 'abcd':\n    with open(name, 'wb') as f: f.write(bytes(4 << 20))\ntime.sleep(3)"
		b.ends(b.exec(fill), sandbox.Killed, "disk limit")
		b.value("time.sleep(0.1)\nfor name in os.listdir(): os.remove(name)", "")
		b.value("with open('a', 'wb') as f: f.write(bytes(4 << 20))\ntime.sleep(0.1)", "")
	})
	b.sub("disk, filled again at once", func(b box) {
		const fill = "for name in 'abcd':\n    with open(name, 'wb') as f: os.posix_fallocate(f.fileno(), 0, 4 << 20)\ntime.sleep(3)"
		for range 2 {
			b.value("for name in os.listdir(): os.remove(name)", "")
			r := b.ends(b.exec(fill), sandbox.Killed, "disk limit")
			b.expect(r, r.Variables == sandbox.RolledBack, "a roll-back")
		}
	})
}

func (s suite) testSeparation(t *testing.T) {
	one := s.open(t, s.base)
	info := one.Info()
	const places = "['.', os.environ['HOME'], os.environ['TMPDIR']]"
	one.value("import builtins, math, os, random\nx = builtins.y = math.z = os.environ['Z'] = '1'\n"+
		"for d in "+places+": open(d + '/mark', 'w').close()", "")
	two := s.open(t, s.base)
	two.value("import math, os, random\n'x' in dir(), 'y' in dir(__builtins__), hasattr(math, 'z'), 'Z' in os.environ", "(False, False, False, False)")
	two.value(fmt.Sprintf("any(os.access(d + '/mark', os.F_OK) for d in %s)", places), "False")
	two.ends(two.exec(fmt.Sprintf("open(%q)", info.Workspace+"/mark")), sandbox.Failed, "Errno")
	if one.exec("random.random()").Value == two.exec("random.random()").Value || info.ID == two.Info().ID {
		t.Error("two sandboxes have the same random numbers or the same ID")
	}
}

func (s suite) testClose(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	opened, err := s.opener.Open(ctx, s.base)
	cancel()
	b := box{t, opened}
	b.check(err)
	defer opened.Close()
	b.value("'outlives the context of Open'[:8]", "'outlives'")
	_, err = s.opener.Open(ctx, s.base)
	b.is(err, context.Canceled)
	if reserver, ok := opened.(sandbox.Reserver); ok {
		release, err := reserver.Reserve()
		b.check(err)
		_, err = reserver.Reserve()
		b.is(err, sandbox.ErrBusy)
		release()
		_, err = reserver.Reserve()
		b.check(err)
	}

	// The first step is under way when the sandbox closes, and the second comes after.
	closing := function("close", func(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, opened.Close() })
	for _, source := range []string{"close()", "1"} {
		_, err = b.Exec(t.Context(), sandbox.Code{Source: source, Funcs: []sandbox.Func{closing}})
		b.is(err, sandbox.ErrClosed)
	}
	_, err = opened.Run(t.Context(), sandbox.Command{Args: []string{"true"}})
	b.is(err, sandbox.ErrClosed)
	b.check(opened.Close())
}
