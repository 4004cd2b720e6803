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
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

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
	base.Limits.Time = time.Minute // so that only the tests of time depend on the machine's speed
	s := suite{opener, base}
	t.Run("guards", s.testGuards)
	t.Run("steps", s.inSandbox(testSteps))
	t.Run("functions", s.inSandbox(testFunctions))
	t.Run("parallel", s.inSandbox(testParallel))
	t.Run("suspension", s.inSandbox(testSuspension))
	t.Run("asyncio", s.inSandbox(testAsyncio))
	t.Run("notebook", s.inSandbox(testNotebook))
	t.Run("recovery", s.inSandbox(testRecovery))
	t.Run("commands", s.inSandbox(testCommands))
	t.Run("files", s.inSandbox(testFiles))
	t.Run("config", s.testConfig)
	t.Run("hosts", s.testHosts)
	t.Run("info", s.testInfo)
	t.Run("limits", s.testLimits)
	t.Run("separation", s.testSeparation)
	t.Run("fork", s.testFork)
	t.Run("sibling", s.testSibling)
	t.Run("close", s.testClose)
}

type suite struct {
	opener sandbox.Opener
	base   sandbox.Config
}

// A box is a sandbox under test, with the checks that the tests make of it.
type box struct {
	*testing.T
	sandbox.Sandbox
}

func (s suite) open(t *testing.T, c sandbox.Config) box {
	t.Helper()
	opened, err := s.opener.Open(t.Context(), c)
	b := box{t, opened}
	b.check(err)
	t.Cleanup(func() { b.is(opened.Close(), nil) })
	return b
}

// inSandbox gives a group of tests one sandbox, since a container is slow to open.
// Its subtests run in order, and each must leave the session fit for the next.
func (s suite) inSandbox(group func(box)) func(*testing.T) {
	return func(t *testing.T) { group(s.open(t, s.base)) }
}

func (b box) sub(name string, run func(box)) {
	b.T.Run(name, func(t *testing.T) { run(box{t, b.Sandbox}) })
}

func (b box) has(guard string) bool { return slices.Contains(b.Info().Guards, guard) }

func (b box) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// is checks that err matches want, which may be nil.
func (b box) is(err, want error) {
	b.Helper()
	if !errors.Is(err, want) {
		b.Errorf("got the error %v, want %v", err, want)
	}
}

func (b box) equal(got, want any, options ...cmp.Option) {
	b.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		b.Errorf("(-want +got):\n%s", diff)
	}
}

func (b box) contains(text, want string) {
	b.Helper()
	if !strings.Contains(text, want) {
		b.Errorf("%q lacks %q", text, want)
	}
}

// expect checks a fact about r. A failure shows all of r, whose Error often says why.
func (b box) expect(r sandbox.Result, holds bool, format string, args ...any) {
	b.Helper()
	if !holds {
		b.Errorf("got %+v\nwant %s", r, fmt.Sprintf(format, args...))
	}
}

func (b box) code(c sandbox.Code) sandbox.Result {
	b.Helper()
	r, err := b.Exec(b.Context(), c)
	b.check(err)
	return r
}

func (b box) exec(source string, funcs ...sandbox.Func) sandbox.Result {
	b.Helper()
	return b.code(sandbox.Code{Source: source, Funcs: funcs})
}

// value checks that source succeeds with the given last expression.
func (b box) value(source, want string, funcs ...sandbox.Func) {
	b.Helper()
	r := b.exec(source, funcs...)
	b.expect(r, r.Status == sandbox.OK && r.Value == want, "the value %q from\n%s", want, source)
}

// prints checks that source succeeds with the given output, and returns its notes.
func (b box) prints(source, want string, funcs ...sandbox.Func) string {
	b.Helper()
	r := b.exec(source, funcs...)
	b.expect(r, r.Status == sandbox.OK && r.Output == want, "the output %q from\n%s", want, source)
	return strings.Join(r.Notes, "\n")
}

// ends checks a result's status, and that its Error holds the given text.
func (b box) ends(r sandbox.Result, status sandbox.Status, text string) sandbox.Result {
	b.Helper()
	b.expect(r, r.Status == status && strings.Contains(r.Error, text), "the status %q and an error with %q", status, text)
	return r
}

func (b box) command(c sandbox.Command) sandbox.Result {
	b.Helper()
	r, err := b.Sandbox.Run(b.Context(), c)
	b.check(err)
	return r
}

// gives checks a command's result, but for its wording and its time.
func (b box) gives(c sandbox.Command, want sandbox.Result) {
	b.Helper()
	b.equal(b.command(c), want, cmpopts.IgnoreFields(want, "Error", "Duration"))
}

// printed is the result of a command that succeeds.
func printed(output string) sandbox.Result { return sandbox.Result{Status: sandbox.OK, Output: output} }

func sh(script string) []string { return []string{"sh", "-c", script} }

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
