package rlimit

import (
	"errors"
	"net"
	"os"
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
)

func warm(t *testing.T, n int) *Server {
	t.Parallel()
	o := options(Namespaces)
	o.Warm = n
	return serve(t, o)
}

// ready waits for the sandboxes of the pool, and returns them.
func ready(s *Server) (boxes []*box) {
	s.pool.mu.Lock()
	stock := slices.Clone(s.pool.stock)
	s.pool.mu.Unlock()
	for _, e := range stock {
		<-e.done
		boxes = append(boxes, e.box)
	}
	return boxes
}

// openWarm opens a sandbox, and checks whether that came from the pool.
func openWarm(t *testing.T, s *Server, c sandbox.Config, want bool) sandbox.Sandbox {
	t.Helper()
	before := ready(s)
	opened, err := s.Open(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opened.Close() })
	if got := slices.Contains(before, opened.(*box)); got != want || len(ready(s)) != s.options.Warm {
		t.Errorf("from the pool: %v, want %v; %d are ready", got, want, len(ready(s)))
	}
	return opened
}

func TestPoolFollowsTheConfigs(t *testing.T) {
	s, other := warm(t, 2), sandbox.Config{Env: []string{"KIND=other"}}
	for range 3 {
		expect(t, openWarm(t, s, sandbox.Config{}, true), "import os; seen = os.listdir(), 'x' in dir(); x = open('x', 'w'); seen", "([], False)")
	}
	expect(t, openWarm(t, s, other, false), "import os; os.environ['KIND']", "'other'")
	expect(t, openWarm(t, s, other, true), "import os; os.environ['KIND']", "'other'")
	expect(t, openWarm(t, s, sandbox.Config{}, true), "import os; 'KIND' in os.environ", "False")

	shared := sandbox.Config{Workspace: t.TempDir()}
	openWarm(t, s, shared, false)
	openWarm(t, s, shared, false)
}

func TestPoolSeesWhatTheHostHasChanged(t *testing.T) {
	s, dir := warm(t, 1), t.TempDir()+"/data"
	c := sandbox.Config{Read: []string{dir}, Env: []string{"DIR=" + dir}}
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	openWarm(t, s, c, false)
	openWarm(t, s, c, true)
	if err := errors.Join(os.Rename(dir, dir+".old"), os.MkdirAll(dir+"/new", 0o755)); err != nil {
		t.Fatal(err)
	}
	expect(t, openWarm(t, s, c, false), "import os; os.listdir(os.environ['DIR'])", "['new']")

	listener, err := net.Listen("unix", dir+"/s")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	expect(t, openWarm(t, s, c, false), "import os, socket; socket.socket(socket.AF_UNIX).connect(os.environ['DIR'] + '/s')", "Errno")
}

func TestPoolTellsResolversApart(t *testing.T) {
	s, c := warm(t, 1), sandbox.Config{AllowHosts: []string{"a.test"}, Resolver: new(net.Resolver)}
	openWarm(t, s, c, false)
	openWarm(t, s, c, true)
	c.Resolver = new(net.Resolver)
	openWarm(t, s, c, false)
	c.Resolver = struct {
		*net.Resolver
		uncomparable []int
	}{}
	openWarm(t, s, c, false)
	openWarm(t, s, c, false)
}

func TestPoolPassesOverADeadSandbox(t *testing.T) {
	s := warm(t, 1)
	ready(s)[0].Refuse()
	expect(t, openWarm(t, s, sandbox.Config{}, false), "6 * 7", "42")
}

func TestWarmWorkerFindsFilesThatCameLater(t *testing.T) {
	box := openWarm(t, warm(t, 1), sandbox.Config{}, true)
	if err := sandbox.WriteFile(t.Context(), box, "select.py", []byte("mine = 1")); err != nil {
		t.Fatal(err)
	}
	expect(t, box, "import select; select.mine", "1")
	expect(t, box, "import sys; sys._getframe().f_code.co_filename", "'<step 2>'")
}

func TestServerWaitsForWhatCloseLeftToIt(t *testing.T) {
	s := warm(t, 2)
	used := openWarm(t, s, sandbox.Config{}, true)
	expect(t, used, "open('file', 'w').close()", "")
	boxes := append(ready(s), used.(*box))
	if err := errors.Join(used.Close(), s.Close()); err != nil {
		t.Fatal(err)
	}
	for _, b := range boxes {
		if _, err := os.Stat(b.plan.Folder); err == nil {
			t.Errorf("%s remains", b.plan.Folder)
		}
	}
}
