package docker_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/docker"
)

// rootless starts an engine as nobody, and runs the test binary as that user.
// The user's range of ids exists only in the script's mount namespace.
const rootless = `set -eu
echo nobody:200000:65536 >ids
echo '{}' >daemon.json
mount --bind ids /etc/subuid
mount --bind ids /etc/subgid
cp "$1" test
chown nobody .
export HOME=$PWD XDG_RUNTIME_DIR=$PWD USER=nobody DOCKER_HOST=unix://$PWD/sock
unset CONTAINERD_ADDRESS DOCKER_CONFIG
nobody='setpriv --reuid nobody --regid nogroup --clear-groups'
$nobody rootlesskit --copy-up=/etc --copy-up=/run sh -c 'rm -f /run/docker /run/containerd
	exec dockerd --rootless --config-file daemon.json --host "$DOCKER_HOST" --data-root "$HOME/data" --exec-root "$HOME/exec" \
		--pidfile "$HOME/pid" --bridge none --iptables=false --ip-forward=false --ip-masq=false' &
trap "kill $!; wait" EXIT
until docker version >/dev/null 2>&1; do kill -0 $!; sleep 0.2; done
tar -C "$AGENTSMITH_TEST_IMAGE_DIR" -cf - manifest.json config.json layer.tar | docker load --quiet
ROOTLESS_USER=1 $nobody ./test -test.run '^TestRootless$' -test.timeout 5m
`

func TestRootless(t *testing.T) {
	if os.Getenv("ROOTLESS_USER") != "" {
		shareWithRootlessEngine(t)
		return
	}
	t.Parallel()
	testenv.Var(t, "AGENTSMITH_TEST_IMAGE_DIR", "the test image's files")
	if _, err := exec.LookPath("rootlesskit"); err != nil || os.Geteuid() != 0 {
		testenv.Missing(t, "root and rootlesskit")
	}
	dir, err := os.MkdirTemp("", "rootless") // t.TempDir's is closed to others, and too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("unshare", "--mount", "bash", "-c", rootless, "bash", self)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func shareWithRootlessEngine(t *testing.T) {
	client, err := docker.New(t.Context(), docker.Options{NoPull: true})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	dir := t.TempDir()
	box, err := client.Open(t.Context(), sandbox.Config{Image: testbox.Image(t), Workspace: dir})
	if err != nil {
		t.Fatal(err)
	}
	if err := sandbox.WriteFile(t.Context(), box, "made", []byte("x")); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Join(dir, "made")); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		t.Errorf("the file is not the caller's: %+v, %v", info, err)
	}
	limited, err := exec.Command("docker", "info", "--format", "{{and .MemoryLimit .PidsLimit}}").Output()
	if guards := box.Info().Guards; err != nil || fmt.Sprintln(slices.Contains(guards, sandbox.GuardCgroup)) != string(limited) {
		t.Errorf("the guards are %v, where the engine's limits are %s: %v", guards, limited, err)
	}
}
