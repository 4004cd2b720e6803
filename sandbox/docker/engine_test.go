//go:build unix

package docker

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox/internal/container"
)

// podman answers as version 4.3 does for an ordinary user on cgroup v1.
const podman = `#!/bin/sh
[ "$1" = info ] && exec echo '{"host": {"cgroupControllers": [], "security": {"rootless": true}}}'
echo 'Error: inspecting object: absent: image not known' >&2
exit 125
`

func TestPodmanIsUnderstood(t *testing.T) {
	command := filepath.Join(t.TempDir(), "podman")
	if err := os.WriteFile(command, []byte(podman), 0o700); err != nil {
		t.Fatal(err)
	}
	c, err := New(t.Context(), Options{Command: command})
	if err != nil {
		t.Fatal(err)
	}
	if want := (container.Engine{Name: "docker", Rootless: true, NoCgroup: true, UserNamespaces: true}); c.opener.Engine != want {
		t.Errorf("the engine is %+v, want %+v", c.opener.Engine, want)
	}
	if has, err := c.Has(t.Context(), "absent"); has || err != nil {
		t.Errorf("Has = %v, %v", has, err)
	}
}
