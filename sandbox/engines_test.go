package sandbox_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/containerd"
	"github.com/agentsmith/agentsmith/sandbox/docker"
)

func script(text string) *fstest.MapFile {
	return &fstest.MapFile{Data: []byte("#!/bin/sh\n" + text + "\n"), Mode: 0o755}
}

// The layout of the official SWE-bench images: an old Python for the project,
// and a newer one off PATH.
func TestImageWithItsOwnWorkspaceAndAnOldPython(t *testing.T) {
	t.Parallel()
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		const old = "/opt/miniconda3/envs/testbed/bin"
		image := b.Derive(t, fstest.MapFS{
			"testbed/a.txt":             {Data: []byte("from the image")},
			"usr/bin/python3":           script("exit 1"),
			"opt/miniconda3/bin/python": script(`exec /usr/bin/python3.11 "$@"`),
			old[1:] + "/python":         script("echo old $FROM_IMAGE"),
		}, "FROM_IMAGE=kept")
		c := sandbox.Config{Image: image, Mount: "/testbed", CommandEnv: []string{"PATH=" + old + ":/usr/bin"}}
		for range 2 { // the second sandbox does not see the first one's change
			box := b.Open(t, c)
			r, err := box.Exec(t.Context(), sandbox.Code{Source: "import os\nprint(os.getcwd(), open('a.txt').read())\nos.remove('a.txt')"})
			if err != nil || r.Status != sandbox.OK || r.Output != "/testbed from the image\n" {
				t.Errorf("Exec = %+v, %v", r, err)
			}
			r, err = box.Run(t.Context(), sandbox.Command{Args: []string{"python"}})
			if err != nil || r.Output != "old kept\n" {
				t.Errorf("Run = %+v, %v", r, err)
			}
		}
	})
}

func TestImagesThatCannotServe(t *testing.T) {
	t.Parallel()
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		for want, c := range map[string]sandbox.Config{
			"no Python 3.8 or later": {Image: b.Derive(t, fstest.MapFS{"usr/bin/.wh.python3.11": {}})},
			"set Config.Python":      {Image: b.Derive(t, fstest.MapFS{"usr/bin/.wh.dash": {}})},
			"/no/such/python":        {Python: "/no/such/python"},
			"is not present":         {Image: "localhost/absent:latest"},
			"absolute path":          {Mount: "testbed"},
		} {
			if _, err := b.Opener.Open(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Open(%+v) = %v, want an error with %q", c, err, want)
			}
		}
		if err := b.Engine.Import(t.Context(), strings.NewReader("not an archive")); err == nil {
			t.Error("Import accepted text")
		}
	})
}

func TestPullAndRemove(t *testing.T) {
	t.Parallel()
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		ctx, mark := t.Context(), rand.Text()
		image := testbox.Serve(t, nil, fstest.MapFS{"mark": {Data: []byte(mark)}})
		expect := func(want bool) {
			t.Helper()
			if has, err := b.Engine.Has(ctx, image); has != want || err != nil {
				t.Fatalf("Has = %v, %v, want %v", has, err, want)
			}
		}
		expect(false)
		if err := b.Engine.Pull(ctx, strings.Replace(image, ":latest", ":absent", 1), nil); err == nil {
			t.Error("pulled a tag that the registry lacks")
		}
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		if err := b.Engine.Pull(cancelled, image, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled Pull = %v", err)
		}

		var last sandbox.Progress
		if err := b.Engine.Pull(ctx, image, func(p sandbox.Progress) { last = p }); err != nil {
			t.Fatal(err)
		}
		if last.Image != image || last.Layers != 2 || last.TotalLayers != 2 || last.Bytes != last.TotalBytes {
			t.Errorf("last progress = %+v", last)
		}
		expect(true)
		box := b.Open(t, sandbox.Config{Image: image})
		if got, err := sandbox.ReadFile(ctx, box, "/mark", 100); string(got) != mark {
			t.Errorf("/mark = %q, %v", got, err)
		}
		if err := errors.Join(box.Close(), b.Engine.Remove(ctx, image), b.Engine.Remove(ctx, image)); err != nil {
			t.Error(err)
		}
		expect(false)
	})
}

func TestOpenPullsAMissingImage(t *testing.T) {
	t.Parallel()
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		ctx, mark := t.Context(), rand.Text()
		image := testbox.Serve(t, nil, fstest.MapFS{"mark": {Data: []byte(mark)}})
		var last sandbox.Progress
		var engine testbox.Engine
		var err error
		if progress := func(p sandbox.Progress) { last = p }; b.Name == "docker" {
			engine, err = docker.New(ctx, docker.Options{Host: os.Getenv("AGENTSMITH_TEST_DOCKER"), Image: image, Progress: progress})
		} else {
			engine, err = containerd.New(ctx, containerd.Options{Address: os.Getenv("AGENTSMITH_TEST_CONTAINERD"), Image: image, Progress: progress})
		}
		if err != nil {
			t.Fatal(err)
		}
		defer func() {
			if err := errors.Join(engine.Close(), b.Engine.Remove(ctx, image)); err != nil {
				t.Error(err)
			}
		}()
		box, err := engine.Open(ctx, sandbox.Config{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := sandbox.ReadFile(ctx, box, "/mark", 100); string(got) != mark || last.Image != image {
			t.Errorf("/mark = %q, %v, after the progress %+v", got, err, last)
		}
		absent := strings.Replace(image, ":latest", ":absent", 1)
		if _, err := engine.Open(ctx, sandbox.Config{Image: absent}); err == nil || !strings.Contains(err.Error(), absent) {
			t.Errorf("Open = %v, want an error that names %s", err, absent)
		}
	})
}

func TestContainerNetworkWhenAskedFor(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hi") }))
	defer server.Close()
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		source := fmt.Sprintf("import urllib.request as u; u.urlopen(%q).read()", server.URL)
		r, err := b.Open(t, sandbox.Config{Network: true}).Exec(t.Context(), sandbox.Code{Source: source})
		if r.Value != "b'hi'" {
			t.Errorf("Exec = %+v, %v", r, err)
		}
	})
}

func TestContainerHasItsOwnCgroupNamespace(t *testing.T) {
	t.Parallel()
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		r, err := b.Open(t, sandbox.Config{}).Exec(t.Context(), sandbox.Code{Source: "{line.split(':')[2] for line in open('/proc/self/cgroup')}"})
		if r.Value != `{'/\n'}` {
			t.Errorf("Exec = %+v, %v", r, err)
		}
	})
}

// A writable share calls for a filter that the supervisor cannot install without ctypes.
func TestImageWhosePythonLacksCtypes(t *testing.T) {
	t.Parallel()
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		image := b.Derive(t, fstest.MapFS{"usr/lib/python3.11/ctypes/__init__.py": {Data: []byte("raise ImportError('no ctypes')")}})
		box := b.Open(t, sandbox.Config{Image: image, Workspace: t.TempDir()})
		for _, step := range []struct {
			source string
			want   sandbox.Status
		}{
			{"import os; log = open('log', 'w')", sandbox.OK},
			{"import ctypes", sandbox.Failed},
			{"del log; os._exit(1)", sandbox.Killed},
			{"log.write('rolled back')", sandbox.OK},
		} {
			if r, err := box.Exec(t.Context(), sandbox.Code{Source: step.source}); err != nil || r.Status != step.want {
				t.Errorf("Exec(%q) = %+v, %v", step.source, r, err)
			}
		}
		// The last number is the listing's own descriptor.
		if r, err := box.Run(t.Context(), sandbox.Command{Args: []string{"ls", "/proc/self/fd"}}); err != nil || r.Output != "0\n1\n2\n3\n" {
			t.Errorf("a command's descriptors: %+v, %v", r, err)
		}
	})
}
