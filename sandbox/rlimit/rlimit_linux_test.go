package rlimit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
)

func open(t *testing.T, opener sandbox.Opener, c sandbox.Config) sandbox.Sandbox {
	t.Helper()
	c.Limits.Time = 5 * time.Minute
	box, err := opener.Open(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	return box
}

func expect(t *testing.T, box sandbox.Sandbox, source, want string, funcs ...sandbox.Func) {
	t.Helper()
	r, err := box.Exec(t.Context(), sandbox.Code{Source: source, Funcs: funcs})
	if err != nil || r.Value != want && (want == "" || !strings.Contains(r.Error, want)) || want == "" && r.Status != sandbox.OK {
		t.Errorf("%s\ngave %+v, %v\nwant %q", source, r, err, want)
	}
}

func eachMode(t *testing.T, test func(*testing.T, *Server)) {
	t.Parallel()
	for _, mode := range []Isolation{Namespaces, Landlock} {
		t.Run(string(mode), func(t *testing.T) { test(t, serve(t, options(mode))) })
	}
}

func TestVirtualenvWithPandasAndMatplotlib(t *testing.T) {
	echo := sandbox.Func{Name: "echo", Params: []string{"a"}, Call: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
		return json.Marshal(string(args))
	}}
	eachMode(t, func(t *testing.T, s *Server) {
		box := open(t, s, sandbox.Config{Python: testenv.Python(t)})
		expect(t, box, `import numpy as np, pandas as pd
frame = pd.DataFrame({'n': [1.5, None], 'day': pd.to_datetime(['2020-01-02', None])})
frame.n.plot().figure.savefig('plot.png')
echo([np.int64(1), np.float32(0.5), np.eye(1), np.bool_(1), np.datetime64('2020-01-02', 'ns'), frame, frame.n])`,
			`'{"a":[1,0.5,[[1.0]],true,"2020-01-02T00:00:00",[{"n":1.5,"day":"2020-01-02T00:00:00"},{"n":null,"day":null}],{"0":1.5,"1":null}]}'`, echo)
		if png, err := sandbox.ReadFile(t.Context(), box, "plot.png", 1<<20); !strings.HasPrefix(string(png), "\x89PNG") {
			t.Errorf("plot.png: %.8q, %v", png, err)
		}
	})
}

func TestNetworkWhenAskedFor(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hi") }))
	t.Cleanup(server.Close)
	eachMode(t, func(t *testing.T, s *Server) {
		box := open(t, s, sandbox.Config{Network: true})
		url := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
		expect(t, box, fmt.Sprintf("import urllib.request as u; u.urlopen(%q).read()", url), "b'hi'")
		if slices.Contains(box.Info().Guards, sandbox.GuardNetwork) {
			t.Error("claims to guard the network")
		}
	})
}

func TestPathsThroughLinksAndInsideEachOther(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Server) {
		dir := t.TempDir()
		err := errors.Join(os.MkdirAll(dir+"/data/out", 0o755), os.Symlink("data", dir+"/alias"), os.WriteFile(dir+"/one", []byte("1"), 0o644))
		if err != nil {
			t.Fatal(err)
		}
		box := open(t, s, sandbox.Config{Workspace: dir + "/alias/out", Read: []string{dir + "/data", dir + "/one"}})
		expect(t, box, "open('a', 'w').close(); open('../../one').read()", "'1'")
		expect(t, box, "open('../b', 'w')", "Errno")
		box.Close()
		if made, _ := filepath.Glob(dir + "/data/*/*"); !slices.Equal(made, []string{dir + "/data/out/a"}) {
			t.Errorf("the host has %q", made)
		}
	})
}

func TestModesAndTimesInTheWorkspace(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Server) {
		box := open(t, s, sandbox.Config{Workspace: t.TempDir()})
		expect(t, box, `import os, shutil, subprocess, tempfile
os.mkdir('d'); open('d/a', 'w').close(); os.symlink('/etc/passwd', 'link')
os.chmod('a', 0o741, dir_fd=os.open('d', os.O_RDONLY)); os.utime('d/a', ns=(1, 2000000001)); os.chown('d/a', -1, os.getgid())
os.utime('link', (5, 5), follow_symlinks=False); temp = tempfile.TemporaryFile(); os.fchmod(temp.fileno(), 0o600); shutil.copy2('d/a', 'b')
subprocess.run('cp -a d e; tar cf t e; cd $TMPDIR; tar xf $OLDPWD/t; install -p -m 705 e/a $OLDPWD/c; touch e/a', shell=True, check=True)
[(oct(os.lstat(f).st_mode)[-3:], int(os.lstat(f).st_mtime)) for f in ('b', 'e/a', 'c', 'link')]`, "[('741', 2), ('741', 2), ('705', 2), ('777', 5)]")
		expect(t, box, "os.chmod('none', 0o600)", "FileNotFoundError")
	})
}

// An open file stays the sandbox's whatever becomes of the name that it was opened by.
func TestModesAndTimesOfAFileThatLostItsName(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Server) {
		box := open(t, s, sandbox.Config{Workspace: t.TempDir()})
		expect(t, box, `import os
def change(fd):
    os.fchmod(fd, 0o741); os.utime(fd, (1, 2)); os.fchown(fd, -1, os.getgid())
    return oct(os.fstat(fd).st_mode)[-3:], int(os.fstat(fd).st_mtime)
linked = os.open('a', os.O_CREAT); os.link('a', 'b'); os.remove('a'); change(linked)`, "('741', 2)")
		expect(t, box, "open('a (deleted)', 'w').close(); change(linked)", "('741', 2)")
		expect(t, box, "os.mkdir('d'); folder = os.open('d', os.O_RDONLY); os.rmdir('d'); change(folder)", "('741', 2)")
		expect(t, box, `moved = os.open('b', os.O_RDONLY); seen = set()
if not (child := os.fork()):
    for _ in range(5000): os.rename('b', 'c'); os.rename('c', 'b')
    os._exit(0)
while not seen or not os.waitpid(child, os.WNOHANG)[0]: seen.add(change(moved))
seen`, "{('741', 2)}")
	})
}

// Another mount namespace can show a file of the host at a path inside the workspace.
func TestModeOfAFileInAnotherMountNamespace(t *testing.T) {
	t.Parallel()
	workspace, outside := t.TempDir(), t.TempDir()
	if err := os.WriteFile(outside+"/kept", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	box := open(t, serve(t, options(Landlock)), sandbox.Config{Workspace: workspace})
	other := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount",
		"sh", "-c", `mount --bind "$0" "$1" && echo && exec sleep 60`, outside, workspace)
	mounted, err := other.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = other.Wait() }) // the test's context kills it
	if _, err := mounted.Read(make([]byte, 1)); err != nil {
		t.Fatal("no bind mount:", err)
	}
	expect(t, box, fmt.Sprintf("import os; os.chmod('/proc/%d/root%s/kept', 0o777)", other.Process.Pid, workspace), "PermissionError")
	if info, err := os.Stat(outside + "/kept"); err != nil || info.Mode() != 0o600 {
		t.Errorf("the host has %v, %v", info, err)
	}
}

func TestNamesAreMadeUp(t *testing.T) {
	t.Parallel()
	box := open(t, serve(t, options(Namespaces)), sandbox.Config{})
	expect(t, box, `import grp, os, pwd, socket
len(pwd.getpwall()), len(grp.getgrall()), pwd.getpwuid(os.getuid()).pw_dir == os.environ['HOME'], socket.gethostbyname(socket.gethostname())`,
		"(2, 2, True, '127.0.0.1')")
}

func TestPreloadedNumpyIsReseeded(t *testing.T) {
	t.Parallel()
	s, draws := serve(t, Options{Python: testenv.Python(t), Preload: []string{"numpy.random"}}), map[string]bool{}
	for range 3 {
		r, err := open(t, s, sandbox.Config{}).Exec(t.Context(), sandbox.Code{Source: "import numpy; numpy.random.random()"})
		if err != nil || r.Status != sandbox.OK || draws[r.Value] {
			t.Fatalf("%+v, %v, after %v", r, err, draws)
		}
		draws[r.Value] = true
	}
}

func TestCloseRemovesAwkwardTrees(t *testing.T) {
	t.Parallel()
	box, kept := open(t, serve(t, options(Auto)), sandbox.Config{}), t.TempDir()
	source := fmt.Sprintf("import os\nos.symlink(%q, 'link'); os.mkdir('shut', 0)\nfor _ in range(1500): os.mkdir('deep'); os.chdir('deep')", kept)
	if _, err := box.Exec(t.Context(), sandbox.Code{Source: source}); err != nil {
		t.Fatal(err)
	}
	if err := box.Close(); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(filepath.Join(os.TempDir(), "agentsmith-"+box.Info().ID)); err == nil {
		t.Error("the sandbox's folder remains")
	}
	if _, err := os.Stat(kept); err != nil {
		t.Error(err)
	}
}

func TestServer(t *testing.T) {
	t.Parallel()
	o := options(Auto)
	o.Preload = []string{"random"}
	s := serve(t, o)
	draws := map[string]bool{}
	for range 2 {
		r, err := open(t, s, sandbox.Config{}).Exec(t.Context(), sandbox.Code{Source: "import sys; sys.modules['random'].random()"})
		draws[r.Value] = true
		if err != nil || r.Status != sandbox.OK {
			t.Fatalf("%+v, %v", r, err)
		}
	}
	if len(draws) != 2 {
		t.Error("two sandboxes drew the same number from a preloaded module")
	}

	for _, l := range s.launchers {
		if err := l.process.Kill(); err != nil {
			t.Fatal(err)
		}
		<-l.exited
	}
	box := open(t, s, sandbox.Config{})
	expect(t, box, "'restarted'", "'restarted'")

	s.Close()
	if _, err := box.Exec(t.Context(), sandbox.Code{Source: "1"}); !errors.Is(err, sandbox.ErrClosed) {
		t.Errorf("Exec after the server's Close = %v", err)
	}
	if _, err := box.Run(t.Context(), sandbox.Command{Args: []string{"true"}}); !errors.Is(err, sandbox.ErrClosed) {
		t.Errorf("Run after the server's Close = %v", err)
	}
	if _, err := s.Open(t.Context(), sandbox.Config{}); !errors.Is(err, sandbox.ErrClosed) {
		t.Errorf("Open after Close = %v", err)
	}
}

func TestInfoNamesTheSystemPaths(t *testing.T) {
	t.Parallel()
	if paths := open(t, serve(t, options(Auto)), sandbox.Config{}).Info().SystemPaths; !slices.Contains(paths, "/usr") {
		t.Errorf("SystemPaths = %q, without /usr", paths)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]sandbox.Config{
		"containerd or docker": {Image: "python:3.12"},
		"no-such-python":       {Python: "no-such-python"},
		"not a Python":         {Python: "/bin/true"},
		"does not work":        {Python: "/bin/false"},
		"not a directory":      {Workspace: "/dev/null"},
		"/no/such":             {Read: []string{"/no/such"}},
		"whole file system":    {Write: []string{"/"}},
		"NAME=value":           {Env: []string{"secret"}},
		"negative":             {Limits: sandbox.Limits{Disk: -1}},
		"too small":            {Limits: sandbox.Limits{Memory: 512}},
	} {
		if _, err := options(Auto).Open(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%+v) = %v, want an error with %q", c, err, want)
		}
	}
	for want, o := range map[string]Options{"unknown isolation": {Isolation: "jail"}, "no_such_module": {Preload: []string{"no_such_module"}}} {
		if _, err := NewServer(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("NewServer(%+v) = %v, want an error with %q", o, err, want)
		}
	}
}
