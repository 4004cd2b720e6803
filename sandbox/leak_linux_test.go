package sandbox_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

var opens = flag.Int("opens", 0, "sandboxes that TestNoLeaks opens on each executor, in place of a quick number")

type executor struct {
	name  string
	quick int
	start func(*testing.T) sandbox.Opener // closed when the test ends
}

func executors() []executor {
	o := rlimit.Options{Python: "/usr/bin/python3"}
	server := func(isolation rlimit.Isolation, warm int) func(*testing.T) sandbox.Opener {
		return func(t *testing.T) sandbox.Opener {
			s, err := rlimit.NewServer(t.Context(), rlimit.Options{Python: o.Python, Isolation: isolation, Warm: warm})
			if err != nil {
				testenv.Missing(t, err.Error())
			}
			t.Cleanup(func() { s.Close() })
			return s
		}
	}
	return []executor{
		{"namespaces", 40, server(rlimit.Namespaces, 0)},
		{"warm", 60, server(rlimit.Namespaces, 3)},
		{"landlock", 60, server(rlimit.Landlock, 0)},
		{"cold", 20, func(*testing.T) sandbox.Opener { return o }},
		{"containerd", 12, func(t *testing.T) sandbox.Opener { return testbox.Containerd(t).Opener }},
		{"docker", 8, func(t *testing.T) sandbox.Opener { return testbox.Docker(t).Opener }},
	}
}

// A site is a temporary directory whose name marks all that one test starts.
type site string

func newSite(t *testing.T) site {
	dir, err := os.MkdirTemp("", "site")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if err := errors.Join(os.Mkdir(dir+"/tmp", 0o700), os.Mkdir(dir+"/shared", 0o700)); err != nil {
		t.Fatal(err)
	}
	return site(dir)
}

func (s site) config() sandbox.Config {
	return sandbox.Config{Read: []string{string(s) + "/shared"}, Env: []string{"SITE=" + string(s)}}
}

// leftovers is a script that leaves files, and a process that has left its session and its parent.
const leftovers = `mkdir -p a/b "$HOME/c"; (setsid sh -c 'sleep 200; :' "$SITE" &)`

// remains lists what is left of the site's sandboxes.
func (s site) remains(executor string) []string {
	left, _ := filepath.Glob(string(s) + "/tmp/*")
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		args, _ := os.ReadFile(process + "/cmdline")
		mounts, _ := os.ReadFile(process + "/mountinfo")
		dir, _ := os.Readlink(process + "/cwd")
		if strings.Contains(string(args)+string(mounts)+dir, string(s)) {
			left = append(left, fmt.Sprintf("%s %.60q", process, args))
		}
	}
	var list string
	switch executor {
	case "docker":
		list = `docker -H "$AGENTSMITH_TEST_DOCKER" ps -aq --filter "volume=$0/shared"`
	case "containerd":
		list = `c="ctr -a $AGENTSMITH_TEST_CONTAINERD -n agentsmith"
			for id in $($c containers ls -q); do $c containers info $id 2>&1 | grep -F "$0"; done`
	}
	out, _ := exec.Command("sh", "-c", list, string(s)).CombinedOutput()
	return append(left, strings.Fields(string(out))...)
}

func descriptors() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

func children() (found []string) {
	stats, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range stats {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			found = append(found, path)
		}
	}
	return found
}

func TestNoLeaks(t *testing.T) {
	for _, e := range executors() {
		t.Run(e.name, func(t *testing.T) {
			s := newSite(t)
			t.Setenv("TMPDIR", string(s)+"/tmp")
			goroutines, fds := goleak.IgnoreCurrent(), descriptors()
			started := false
			t.Run("churn", func(t *testing.T) {
				opener, count := e.start(t), e.quick
				started = true
				if *opens > 0 {
					count = *opens
				} else if testenv.Omit(t, "all") {
					count = min(count, 12)
				}
				own := len(s.remains(e.name))
				churn(t, opener, s.config(), count)
				left := s.remains(e.name)
				if e.name == "warm" { // it closes in the background, and keeps three sandboxes of a folder and two processes
					left, own = s.await(e.name, 9), 9
				}
				if len(left) > own {
					t.Errorf("left while the executor is still open: %q", left)
				}
			})
			if !started { // and the subtest has said why
				return
			}
			goleak.VerifyNone(t, goroutines)
			if left := append(s.remains(e.name), children()...); len(left) > 0 {
				t.Errorf("left: %q", left)
			}
			if now := descriptors(); now > fds {
				t.Errorf("%d descriptors, up from %d", now, fds)
			}
		})
	}
}

// churn uses sandboxes, each with a deadline somewhere in the span of a whole use.
func churn(t *testing.T, opener sandbox.Opener, c sandbox.Config, count int) {
	use := func(ctx context.Context) error {
		box, err := opener.Open(ctx, c)
		if err != nil {
			return err
		}
		defer closeBox(t, box)
		_, err = box.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", leftovers}})
		for _, source := range []string{"import os; x = 1", "os._exit(1)", "x"} {
			if err == nil {
				_, err = box.Exec(ctx, sandbox.Code{Source: source})
			}
		}
		if err != nil {
			return err
		}
		fork, err := sandbox.Fork(ctx, box)
		if errors.Is(err, errors.ErrUnsupported) {
			return nil
		} else if err != nil {
			return err
		}
		defer closeBox(t, fork)
		_, err = fork.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", leftovers}})
		if err != nil {
			return err
		}
		r, err := fork.Exec(ctx, sandbox.Code{Source: "x"})
		if err == nil && r.Value != "1" {
			t.Errorf("the fork gave %+v", r)
		}
		return err
	}
	start := time.Now()
	if err := use(t.Context()); err != nil {
		t.Fatal(err)
	}
	const workers = 4
	span := 2 * time.Since(start)
	var mu sync.Mutex
	var wg sync.WaitGroup
	cancelled := 0
	for worker := range workers {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(worker)))
			for i := worker; i < count; i += workers {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.Float64()*random.Float64()*2*float64(span)))
				err := use(ctx)
				cancel()
				mu.Lock()
				if errors.Is(err, context.DeadlineExceeded) {
					cancelled++
				} else if err != nil {
					t.Error(err)
				}
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	t.Logf("%d of %d were cancelled", cancelled, count)
}

func closeBox(t *testing.T, box sandbox.Sandbox) {
	if err := box.Close(); err != nil {
		t.Errorf("Close: %v", err)
	}
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	t.Parallel()
	for _, e := range executors() {
		t.Run(e.name, func(t *testing.T) {
			if dir := os.Getenv("SITE"); dir != "" {
				hostToBeKilled(t, e.start(t), site(dir))
				return
			}
			t.Parallel()
			e.start(t) // skips if the executor is missing
			s := newSite(t)
			killHost(t, s, e.name, os.Getenv("PATH"))
			s.awaitNothing(t, e.name)
		})
	}
}

func TestNextContainerdClientClearsUpWithoutCtr(t *testing.T) {
	testbox.Containerd(t)
	s := newSite(t)
	killHost(t, s, "containerd", "")
	t.Setenv("TMPDIR", string(s)+"/tmp")
	if err := testbox.Containerd(t).Engine.Close(); err != nil {
		t.Error(err)
	}
	s.awaitNothing(t, "containerd")
}

func killHost(t *testing.T, s site, executor, path string) {
	host := exec.Command(os.Args[0], "-test.run", "^TestNothingOutlivesAKilledHost$/^"+executor+"$")
	host.Env = append(os.Environ(), "SITE="+string(s), "TMPDIR="+string(s)+"/tmp", "PATH="+path)
	out, err := host.StdoutPipe()
	if err != nil || host.Start() != nil {
		t.Fatal("cannot start the host")
	}
	defer host.Wait()         //nolint:errcheck // it was killed
	defer host.Process.Kill() //nolint:errcheck // or has failed
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "busy\n" {
		t.Fatalf("the host said %q", line)
	}
	if len(s.remains(executor)) < 2 {
		t.Error("the running sandbox does not show")
	}
}

func hostToBeKilled(t *testing.T, opener sandbox.Opener, s site) {
	box, err := opener.Open(t.Context(), s.config())
	if err == nil {
		_, err = box.Exec(t.Context(), sandbox.Code{Source: "x = 1"})
	}
	if err == nil {
		command := sandbox.Command{Args: []string{"sh", "-c", leftovers + "; echo busy; sleep 200"}, Stdout: os.Stdout}
		_, err = box.Run(t.Context(), command)
	}
	t.Fatal(err)
}

func (s site) awaitNothing(t *testing.T, executor string) {
	if left := s.await(executor, 0); len(left) > 0 {
		t.Fatalf("left: %q", left)
	}
}

// await returns what remains, once that is little enough or a minute has passed.
func (s site) await(executor string, most int) []string {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(300 * time.Millisecond) {
		if left := s.remains(executor); len(left) <= most || time.Now().After(deadline) {
			return left
		}
	}
}
