package packages_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// addGreeter adds a package with a program and a dependency, whose .pth file tries to make a file.
func (ix *index) addGreeter(t *testing.T, canary string) {
	ix.addWheel(t, "greeter", "Requires-Dist: words\n", map[string]string{
		"greeter.py":                             "import words\ndef main(): print(words.hello)",
		"greeter-1.0.dist-info/entry_points.txt": "[console_scripts]\ngreet = greeter:main",
	})
	ix.addWheel(t, "words", "", map[string]string{
		"words.py":  "import sys\nhello = sys.hello",
		"words.pth": fmt.Sprintf("import sys, os; sys.hello = 'hello'; os.system('touch %s 2>&-')\n", canary),
	})
}

func step(t *testing.T, box sandbox.Sandbox, source, want string) {
	t.Helper()
	r, err := box.Exec(t.Context(), sandbox.Code{Source: source})
	if got := r.Output + r.Value + r.Error; err != nil || !strings.Contains(got, want) {
		t.Errorf("%s gives %q, %v; want %q", source, got, err, want)
	}
}

func command(t *testing.T, box sandbox.Sandbox, script, want string) {
	t.Helper()
	r, err := box.Run(t.Context(), sandbox.Command{Args: []string{"/bin/sh", "-c", script}, Merge: true})
	if err != nil || r.Output != want {
		t.Errorf("%s gives %q, %v; want %q", script, r.Output, err, want)
	}
}

// check uses a sandbox with greeter as a model would.
func check(t *testing.T, b testbox.Box) {
	own := t.TempDir()
	testenv.Check(t, os.CopyFS(own, tree("", map[string]string{"sitecustomize.py": "import sys; sys.mine = 1", "mine.py": ""})))
	box := b.Open(t, sandbox.Config{Packages: []string{"Greeter >= 1"}, Read: []string{own}, Env: []string{"PYTHONPATH=" + own}})
	step(t, box, "import greeter, mine; greeter.main()", "hello")
	command(t, box, `greet; PYTHONPATH=src greet; PYTHONPATH=src python -c 'import greeter'`, "hello\nhello\n")
	command(t, box, box.Info().Python+` -c 'import greeter, sys; print(sys.mine)'`, "1\n")
	step(t, box, "open(greeter.__file__, 'a')", "[Errno")
	if info := box.Info(); !slices.Contains(info.Packages, "words") || !slices.Equal(info.Read, []string{own}) || !info.Contained {
		t.Errorf("Info = %+v", info)
	}
}

func TestOnTheHost(t *testing.T) {
	testenv.Long(t)
	ix, canary := newIndex(t), filepath.Join(t.TempDir(), "canary")
	ix.addGreeter(t, canary)
	options := rlimit.Options{Python: "/usr/bin/python3", Isolation: rlimit.Namespaces}

	var opens sync.WaitGroup
	for range 4 { // each has a server, and so a lock file, of its own
		opens.Go(func() {
			box, err := options.Open(t.Context(), sandbox.Config{Packages: []string{"greeter>=1"}})
			if err == nil {
				err = box.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	opens.Wait()
	if n := ix.count("/simple/greeter/"); n != 1 {
		t.Errorf("the index was asked %d times", n)
	}
	ix.Close() // no later open needs it
	for _, options.Isolation = range []rlimit.Isolation{rlimit.Namespaces, rlimit.Landlock} {
		check(t, testbox.Box{Opener: options})
	}

	b, c := testbox.Rlimit(t), sandbox.Config{Packages: []string{"greeter>=1"}}
	file, err := sandbox.ParseConfig([]byte(`{"packages": ["greeter>=1"], "allowed_directories": []}`))
	testenv.Check(t, err)
	box := b.Open(t, file)
	step(t, box, "import math, greeter; greeter.main()", "hello")
	step(t, box, "import os", "not allowed")
	fork, err := sandbox.Fork(t.Context(), box)
	testenv.Check(t, err)
	defer fork.Close()
	step(t, fork, "greeter.main()", "hello")
	step(t, b.Open(t, sandbox.Config{}), "import greeter", "No module") // the server is as it was

	// A project's own interpreter is spared what was built for another.
	old, _, _ := strings.Cut(testenv.Var(t, "AGENTSMITH_TEST_PYTHONS", "other Pythons"), ":")
	c.Read = []string{filepath.Dir(filepath.Dir(old))}
	c.CommandEnv = []string{"PATH=" + filepath.Dir(old), "PYTHONPATH=src"}
	const find = ` -c 'import importlib.util as u; print(bool(u.find_spec("greeter")))'`
	command(t, b.Open(t, c), "python"+find+"; /usr/bin/python3"+find+"; greet", "False\nTrue\nhello\n")
	if hostfs.Exists(canary) {
		t.Error("a .pth file has run unconfined")
	}

	c.Python = old
	if _, err := b.Opener.Open(t.Context(), c); err == nil || !strings.Contains(err.Error(), "looking for greeter") {
		t.Errorf("another interpreter needs a build of its own, and got %v", err)
	}
}

func TestPreloadedModulesDoNotKeepWhatIsReplaced(t *testing.T) {
	testenv.Long(t)
	ix := newIndex(t)
	ix.addWheel(t, "cycler", "", map[string]string{"cycler.py": "mine = 1"})
	ix.addWheel(t, "other", "", map[string]string{"other.py": ""})
	server, err := rlimit.NewServer(t.Context(), rlimit.Options{Python: testenv.Python(t), Preload: []string{"matplotlib"}})
	testenv.Check(t, err)
	defer server.Close()
	b := testbox.Box{Opener: server}
	step(t, b.Open(t, sandbox.Config{Packages: []string{"cycler"}}), "import cycler, sys; cycler.mine, 'matplotlib' in sys.modules", "(1, False)")
	step(t, b.Open(t, sandbox.Config{Packages: []string{"other"}}), "import sys; 'matplotlib' in sys.modules", "True")
}

// The test image has neither pip nor ensurepip.
func TestInContainers(t *testing.T) {
	ix := newIndex(t)
	ix.addGreeter(t, "/nowhere/canary")
	ix.addPip(t)
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		t.Parallel()
		check(t, b)
		// Another image gets no environment of this one's. It fails early, which is quicker than a second build.
		image := b.Derive(t, fstest.MapFS{"usr/lib/python3.11/zipfile.py": {Data: []byte("raise SystemExit('built anew')")}})
		_, err := b.Opener.Open(t.Context(), sandbox.Config{Image: image, Packages: []string{"greeter>=1"}})
		if err == nil || !strings.Contains(err.Error(), "built anew") {
			t.Errorf("Open = %v", err)
		}
	})
}

func TestABuildIsConfined(t *testing.T) {
	testenv.Long(t)
	ix, secret := newIndex(t), filepath.Join(t.TempDir(), "secret")
	testenv.Check(t, os.WriteFile(secret, nil, 0o644))
	ix.addWheel(t, "tool", "", map[string]string{"tool.py": "ready = True"})
	for _, mode := range []rlimit.Isolation{rlimit.Namespaces, rlimit.Landlock} {
		ix.addSdist(t, "nosy"+string(mode), "'tool'", fmt.Sprintf(`import glob, os, socket, tool
found = {"tool": tool.ready}
mirror = os.environ["AGENTSMITH_MIRROR"]
for name, attempt in {
    "secret": lambda: open(%q),
    "mirror": lambda: open(mirror + "/planted", "w"),
    "network": lambda: socket.create_connection(("127.0.0.1", %s), 5),
    "password": lambda: str([os.environ, *(open(p).read() for p in glob.glob(mirror + "/*/*.html"))]).index("hunter2"),
}.items():
    try:
        found[name] = bool([attempt()])
    except (OSError, ValueError):
        pass
os.system("mkdir %s/planted")  # which can seem to work in a namespace, so the host judges
`, secret, ix.URL[strings.LastIndex(ix.URL, ":")+1:], ix.cache))
	}
	for _, mode := range []rlimit.Isolation{rlimit.Namespaces, rlimit.Landlock} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			b, name := testbox.Box{Opener: rlimit.Options{Python: "/usr/bin/python3", Isolation: mode}}, "nosy"+string(mode)
			// The build gets nothing of what the config gives to steps.
			box := b.Open(t, sandbox.Config{Packages: []string{name}, Network: true, Read: []string{secret}, Env: []string{"A=" + password}})
			step(t, box, "from "+name+" import found; found", "{'tool': True}")
			if hostfs.Exists(ix.cache, "planted") {
				t.Error("the build has written to the cache")
			}
		})
	}
}

func TestAFailedBuildSaysWhyAndLeavesNothing(t *testing.T) {
	testenv.Long(t)
	ix, b := newIndex(t), testbox.Rlimit(t)
	ix.addSdist(t, "linker", "", `import os
site = os.environ["HOME"] + "/../work/site-packages"
if not os.path.exists(site):
    os.mkdir(site)
    os.symlink("/", site + "/bin")`)
	ctx, cancel := context.WithCancel(t.Context())
	ix.hook = func(path string) {
		if path == "/simple/slow/" {
			cancel()
		}
	}
	fails := func(ctx context.Context, c sandbox.Config, want string) error {
		t.Helper()
		_, err := b.Opener.Open(ctx, c)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("Open(%q) = %v, want %s", c.Packages, err, want)
		}
		if left, _ := os.ReadDir(ix.cache); len(left) > 0 {
			t.Errorf("Open(%q) has left %v", c.Packages, left)
		}
		return err
	}
	with := func(name string) sandbox.Config { return sandbox.Config{Packages: []string{name}} }
	if err := fails(ctx, with("slow"), "installing slow"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Open = %v", err)
	}
	ctx = t.Context()
	_ = fails(ctx, with("absent"), "No matching distribution found for absent")
	_ = fails(ctx, with("linker"), `left a link, "/site-packages/bin"`)
	_ = fails(ctx, with("--index-url"), "no option")
	_ = fails(ctx, sandbox.Config{Packages: []string{"a"}, Workspace: filepath.Dir(ix.cache)}, "and so to the cache")
	t.Setenv("PIP_INDEX_URL", strings.Replace(os.Getenv("PIP_INDEX_URL"), password, "hunter2-wrong", 1))
	_ = fails(ctx, with("linker"), "HTTP 401")
}
