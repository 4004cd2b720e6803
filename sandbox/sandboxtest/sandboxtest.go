// Package sandboxtest is the conformance suite for sandbox executors.
//
//	func TestExecutor(t *testing.T) {
//		sandboxtest.Run(t, myOpener, sandbox.Config{Image: "python:3.12"})
//	}
//
// Guards are judged from the host's side, by canary files, processes and
// loopback listeners that the suite creates, because inside a sandbox a
// forbidden write or send can appear to succeed. Nothing else is touched, and
// each attempt on a limit ends by itself if the limit does not hold.
package sandboxtest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// Run tests an executor, in subtests. Each sandbox is opened with a changed copy
// of base, which should name no more than an image or an interpreter. Sandboxes
// must have Python 3.8 or later, sh and the core utilities.
//
// Every executor must confine files, the network and the environment, and limit
// memory, processes and disk. Other guards are checked if [sandbox.Info.Guards]
// claims them.
func Run(t *testing.T, opener sandbox.Opener, base sandbox.Config) {
	t.Helper()
	base.Limits.Time = time.Minute
	s := suite{opener, base}
	t.Run("guards", s.testGuards)
	t.Run("steps", s.shared(stepTests))
	t.Run("functions", s.shared(functionTests))
	t.Run("notebook", s.shared(notebookTests))
	t.Run("recovery", s.shared(recoveryTests))
	t.Run("commands", s.shared(commandTests))
	t.Run("files", s.shared(fileTests))
	t.Run("config", s.testConfig)
	t.Run("limits", s.testLimits)
	t.Run("separation", s.testSeparation)
	t.Run("close", s.testClose)
}

type suite struct {
	opener sandbox.Opener
	base   sandbox.Config
}

// A box is a sandbox under test.
type box struct {
	*testing.T
	sandbox.Sandbox
}

type test struct {
	name string
	run  func(box)
}

func (s suite) open(t *testing.T, c sandbox.Config) box {
	t.Helper()
	opened, err := s.opener.Open(t.Context(), c)
	if err != nil {
		t.Fatalf("Open: %v", err)
	}
	t.Cleanup(func() {
		if err := opened.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	})
	return box{t, opened}
}

// shared runs tests one after another in one sandbox.
func (s suite) shared(tests func() []test) func(*testing.T) {
	return func(t *testing.T) {
		b := s.open(t, s.base)
		for _, test := range tests() {
			b.sub(test.name, test.run)
		}
	}
}

func (b box) sub(name string, run func(box)) {
	b.T.Run(name, func(t *testing.T) { run(box{t, b.Sandbox}) })
}

func (b box) has(guard string) bool { return slices.Contains(b.Info().Guards, guard) }

func (b box) code(c sandbox.Code) sandbox.Result {
	b.Helper()
	r, err := b.Exec(b.Context(), c)
	if err != nil {
		b.Fatalf("Exec(%q): %v", c.Source, err)
	}
	return r
}

func (b box) exec(source string, funcs ...sandbox.Func) sandbox.Result {
	b.Helper()
	return b.code(sandbox.Code{Source: source, Funcs: funcs})
}

// value checks that source succeeds with the given last expression.
func (b box) value(source, want string, funcs ...sandbox.Func) {
	b.Helper()
	if r := b.exec(source, funcs...); r.Status != sandbox.OK || r.Value != want {
		b.Errorf("%s\ngave %+v\nwant the value %q", source, r, want)
	}
}

// ends checks a result's status, and that its Error holds the given text.
func (b box) ends(r sandbox.Result, status sandbox.Status, text string) {
	b.Helper()
	if r.Status != status || !strings.Contains(r.Error, text) {
		b.Errorf("got %+v\nwant the status %q and an error with %q", r, status, text)
	}
}

func (b box) command(c sandbox.Command) sandbox.Result {
	b.Helper()
	r, err := b.Sandbox.Run(b.Context(), c)
	if err != nil {
		b.Fatalf("Run(%q): %v", c.Args, err)
	}
	return r
}

func sh(script string) []string { return []string{"sh", "-c", script} }

func (b box) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// holder is Python for a child that leaves its session and its parent, and holds
// a lock on the file "held" for as long as it lives.
const holder = `
import fcntl, os, time
held = open('held', 'w'); fcntl.flock(held, fcntl.LOCK_EX)
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        time.sleep(100)
    os._exit(0)
os.wait(); held.close()
`

// released checks that the holder has ended.
func (b box) released() {
	b.Helper()
	b.value("import fcntl\nwith open('held') as f: fcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB)", "")
}
