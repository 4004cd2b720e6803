package sandbox_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
)

func TestRootInASystemStaysInIt(t *testing.T) {
	t.Setenv("AGENTSMITH_CACHE", t.TempDir())
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		// The first client removes the image afterwards.
		client := map[string]func(testing.TB) testbox.Box{"containerd": testbox.Containerd, "docker": testbox.Docker}[b.Name](t).Engine
		opener := client.(sandbox.SystemOpener)
		shared := b.Config
		shared.Write = []string{t.TempDir()}
		if _, err := opener.OpenSystem(t.Context(), sandbox.System{Config: shared}); err == nil || !strings.Contains(err.Error(), "no writable path") {
			t.Errorf("with a path of the host: %v", err)
		}

		bare := sandbox.Config{Image: b.Derive(t, fstest.MapFS{"usr/bin/.wh.python3": {}, "usr/bin/.wh.python3.11": {}}), Mount: "/", Read: []string{t.TempDir()}}
		box, err := opener.OpenSystem(t.Context(), sandbox.System{Config: bare, PythonImage: b.Config.Image})
		testenv.Check(t, err)
		if slices.Contains(box.Info().Guards, sandbox.GuardSyscalls) {
			t.Errorf("the guards are %v", box.Info().Guards)
		}
		for script, want := range map[string]sandbox.Status{
			`[ "$PWD" = / ] && touch f && chown nobody f`:                                          sandbox.OK,
			`cp /usr/bin/id /id && chmod u+s /id && [ "$(su -s /bin/sh nobody -c '/id -u')" = 0 ]`: sandbox.OK,
			`touch "$1/f"`:          sandbox.Failed,
			`chmod 700 "$2"`:        sandbox.Failed,
			`mknod /null c 1 3`:     sandbox.Failed,
			`cat /proc/1/environ`:   sandbox.Failed,
			`readlink /proc/1/fd/1`: sandbox.Failed,
		} {
			result, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", script, "sh", bare.Read[0], box.Info().Python}})
			if err != nil || result.Status != want {
				t.Errorf("%s: %+v, %v", script, result, err)
			}
		}
		testenv.Check(t, client.Close())
		if _, err := box.Exec(t.Context(), sandbox.Code{Source: "1"}); !errors.Is(err, sandbox.ErrClosed) {
			t.Errorf("after its executor was closed: %v", err)
		}
	})
}
