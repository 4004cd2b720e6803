package containerd_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/sandboxtest"
)

var whole = flag.Bool("whole", false, "run the whole conformance suite under gVisor, which takes minutes")

// TestGVisor checks each guard that is claimed, and each place where gVisor differs from Linux.
func TestGVisor(t *testing.T) {
	t.Parallel()
	b := testbox.GVisor(t)
	if *whole {
		sandboxtest.Run(t, b.Opener, b.Config)
	}
	c := b.Config
	c.Limits = sandbox.Limits{Time: time.Minute, Memory: 128 << 20, Disk: 8 << 20}
	box := b.Open(t, c)
	for _, step := range []struct {
		source string
		status sandbox.Status
		value  string
	}{
		{"import os, signal, tempfile, time; os.path.exists('/proc/sentry-meminfo')", sandbox.OK, "True"},
		{"import socket; server = socket.create_server(('localhost', 0)); socket.create_connection(server.getsockname()).close()", sandbox.OK, ""},
		{"os.kill(1, signal.SIGCONT)", sandbox.Failed, ""},
		// The spare shares these pages, which gVisor shows as each process's own.
		{"server.close(); data = b'x' * (80 << 20); temp = tempfile.TemporaryFile(); _ = temp.write(b'kept'), temp.seek(0)", sandbox.OK, ""},
		{"time.sleep(0.3)", sandbox.OK, ""},
		{"del data; os._exit(1)", sandbox.Killed, ""},
		{"len(data) >> 20, temp.read()", sandbox.OK, "(80, b'kept')"},
		{"os.stat('/tmp').st_dev == os.stat('/').st_dev", sandbox.OK, "True"},
	} {
		r, err := box.Exec(t.Context(), sandbox.Code{Source: step.source})
		if err != nil || r.Status != step.status || r.Value != step.value {
			t.Fatalf("%s\ngot %+v, %v\nwant %s with the value %q", step.source, r, err, step.status, step.value)
		}
	}

	if slices.Contains(box.Info().Guards, sandbox.GuardCgroup) {
		t.Fatal("it claims a cgroup, which holds gVisor rather than the code's processes")
	}
	for _, guard := range box.Info().Guards {
		t.Run(guard, func(t *testing.T) { testenv.Check(t, sandboxtest.CheckGuard(t.Context(), b.Opener, b.Config, guard)) })
	}

	t.Run("Config.Network", func(t *testing.T) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
		defer server.Close()
		c.Network = true
		source := fmt.Sprintf("import http.client; c = http.client.HTTPConnection(%q); c.request('GET', '/'); c.getresponse().read()", server.Listener.Addr())
		r, err := b.Open(t, c).Exec(t.Context(), sandbox.Code{Source: source})
		if err != nil || r.Value != "b'reached'" {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}
