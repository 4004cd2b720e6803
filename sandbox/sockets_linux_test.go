package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func TestASocketIsSharedOnlyByItsOwnName(t *testing.T) {
	check := func(t *testing.T, opener sandbox.Opener) {
		work, read := shortDir(t), shortDir(t)
		for _, path := range []string{work + "/hidden", read + "/hidden", work + "/named"} {
			listener, err := net.Listen("unix", path)
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
		}
		box, err := opener.Open(t.Context(), sandbox.Config{Workspace: work, Read: []string{read}, Write: []string{work + "/named"}})
		if err != nil {
			t.Fatal(err)
		}
		defer box.Close()
		source := fmt.Sprintf("import socket\n[socket.socket(socket.AF_UNIX).connect_ex(p) == 0 for p in ('hidden', %q, 'named')]", read+"/hidden")
		if r, err := box.Exec(t.Context(), sandbox.Code{Source: source}); r.Value != "[False, False, True]" {
			t.Errorf("%+v, %v", r, err)
		}
	}
	t.Run("namespaces", func(t *testing.T) { check(t, rlimit.Options{Isolation: rlimit.Namespaces}) })
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) { check(t, b.Opener) })
}

// shortDir suits a socket, whose path may have 107 bytes.
func shortDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
