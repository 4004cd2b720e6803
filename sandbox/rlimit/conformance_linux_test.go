package rlimit

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/sandboxtest"
)

var python = flag.String("python", "", "the interpreter to test with")

func options(isolation Isolation) Options {
	if _, err := os.Stat("/usr/bin/python3"); err == nil && *python == "" {
		return Options{Isolation: isolation, Python: "/usr/bin/python3"} // any user can run it
	}
	return Options{Isolation: isolation, Python: *python}
}

func serve(t *testing.T, o Options) *Server {
	t.Helper()
	s, err := NewServer(t.Context(), o)
	if errors.Is(err, ErrUnconfined) {
		testenv.Missing(t, err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, mode := range []Isolation{Namespaces, Landlock} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			o := options(mode)
			o.Warm = 2
			var opener sandbox.Opener = serve(t, o)
			if os.Getenv("CHILD") != "" {
				opener = options(mode) // so that cold opening is covered too
			}
			sandboxtest.Run(t, opener, sandbox.Config{})
		})
	}
}

func TestOtherPythons(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	for _, path := range filepath.SplitList(testenv.Var(t, "AGENTSMITH_TEST_PYTHONS", "a list of other interpreters")) {
		version, err := exec.Command(path, "-c", "import sys; print('%d.%d' % sys.version_info[:2] + sys.abiflags, end='')").Output()
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		t.Run(string(version), func(t *testing.T) {
			sandboxtest.Run(t, serve(t, Options{Isolation: Namespaces, Python: path}), sandbox.Config{})
		})
	}
}

// rerun runs tests in a child process with the given attributes.
func rerun(t *testing.T, pattern, role string, attributes *syscall.SysProcAttr) {
	t.Helper()
	dir, err := os.MkdirTemp("", "rerun")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "test") // where another user can reach it
	if err := errors.Join(os.Chmod(dir, 0o777), exec.Command("cp", os.Args[0], binary).Run()); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "-test.run", pattern, "-test.v")
	cmd.Dir, cmd.SysProcAttr = dir, attributes
	cmd.Env = []string{"PATH=/usr/bin:/bin", "CI=1", "CHILD=" + role, "TMPDIR=" + dir}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestConformanceAsOrdinaryUser(t *testing.T) {
	testenv.Long(t)
	if os.Geteuid() != 0 {
		t.Skip("TestConformance has run as one")
	}
	t.Parallel()
	rerun(t, "^(TestConformance|TestSupervisor.*)$", "user", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 61234, Gid: 61234}})
}

// The child takes features away from itself, as a stricter host would.
func TestHostsThatLackFeatures(t *testing.T) {
	if role := os.Getenv("CHILD"); role != "" {
		testWithout(t, strings.Contains(role, "namespaces"), strings.Contains(role, "landlock"))
		return
	}
	t.Parallel()
	serve(t, options(Namespaces))
	serve(t, options(Landlock))
	for _, role := range []string{"namespaces", "landlock", "namespaces and landlock"} {
		t.Run(role, func(t *testing.T) { rerun(t, "^TestHostsThatLackFeatures$", role, nil) })
	}
}

func testWithout(t *testing.T, namespaces, landlock bool) {
	var refused []string
	if namespaces {
		refused = append(refused, "mount") // Ubuntu's AppArmor lets clone succeed too
	}
	if landlock {
		refused = append(refused, "landlock_create_ruleset")
	}
	err := seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: seccomp.Policy{
		DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{{Action: seccomp.ActionErrno, Names: refused}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	box, err := options(Auto).Open(t.Context(), sandbox.Config{})
	if namespaces && landlock {
		if !errors.Is(err, ErrUnconfined) || !strings.Contains(err.Error(), "docker") {
			t.Errorf("Open = %v, want ErrUnconfined and a way out", err)
		}
		box, err = options(Unconfined).Open(t.Context(), sandbox.Config{})
	}
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	guards := box.Info().Guards
	if slices.Contains(guards, sandbox.GuardPIDs) == namespaces || slices.Contains(guards, sandbox.GuardFiles) == (namespaces && landlock) {
		t.Errorf("guards = %q", guards)
	}
	if !namespaces || !landlock {
		checkBoundary(t, options(Auto))
	}
}

func checkBoundary(t *testing.T, opener sandbox.Opener) {
	t.Helper()
	for _, guard := range []string{sandbox.GuardFiles, sandbox.GuardNetwork, sandbox.GuardEnvironment, sandbox.GuardSignals} {
		if err := sandboxtest.CheckGuard(t.Context(), opener, sandbox.Config{}, guard); err != nil {
			t.Error(err)
		}
	}
}

// A newer kernel enforces only what an older ABI's policy asks for.
func TestOlderLandlock(t *testing.T) {
	t.Parallel()
	for _, abi := range []int{1, abiTruncate} {
		t.Run(fmt.Sprint("ABI ", abi), func(t *testing.T) {
			s := serve(t, options(Landlock))
			for _, l := range s.launchers {
				l.system.landlock = min(l.system.landlock, abi)
			}
			checkBoundary(t, s)
			box := open(t, s, sandbox.Config{})
			expect(t, box, `import os, signal, subprocess, threading
alone, group = subprocess.Popen(['sleep', '99']), subprocess.Popen(['sleep', '99'], start_new_session=True)
signal.signal(10, lambda *_: None); signal.pthread_kill(threading.get_ident(), 10)
alone.terminate(); os.killpg(group.pid, 9); alone.wait(), group.wait()`, "(-15, -9)")
			expect(t, box, "os.kill(os.getppid(), 0)", "PermissionError")
			expect(t, box, "os.kill(-1, 0)", "PermissionError")
			expect(t, box, fmt.Sprintf("os.killpg(%d, 0)", syscall.Getpgrp()), "ProcessLookupError")
		})
	}
}
