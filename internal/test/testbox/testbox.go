// Package testbox gives tests each real executor. The container executors need
// the daemons and the image that .ci/setup/20-containers.sh provides.
package testbox

import (
	"context"
	"io"
	"os"
	"runtime"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/containerd"
	"github.com/agentsmith/agentsmith/sandbox/docker"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// A Box is an executor that lasts until its test ends.
type Box struct {
	// Name is rlimit, containerd or docker.
	Name   string
	Opener sandbox.Opener
	// Engine is the Opener of a container executor, and otherwise nil. Its Open
	// never pulls.
	Engine Engine
	// Config gives a sandbox with python3, git, bash and patch.
	Config sandbox.Config
}

// An Engine is what the containerd and docker clients have in common.
type Engine interface {
	sandbox.Opener
	io.Closer
	Pull(ctx context.Context, image string, progress func(sandbox.Progress)) error
	Import(ctx context.Context, archive io.Reader) error
	Has(ctx context.Context, image string) (bool, error)
	Remove(ctx context.Context, image string) error
}

// Each runs test on every executor, as subtests.
func Each(t *testing.T, test func(*testing.T, Box)) {
	t.Helper()
	t.Run("rlimit", func(t *testing.T) { test(t, Rlimit(t)) })
	EachEngine(t, test)
}

// EachEngine runs test on the container executors, as subtests.
func EachEngine(t *testing.T, test func(*testing.T, Box)) {
	t.Helper()
	t.Run("containerd", func(t *testing.T) { test(t, Containerd(t)) })
	t.Run("docker", func(t *testing.T) { test(t, Docker(t)) })
}

// Rlimit returns a fork server.
func Rlimit(t testing.TB) Box {
	t.Helper()
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "Linux")
	}
	var o rlimit.Options
	if _, err := os.Stat("/usr/bin/python3"); err == nil {
		o.Python = "/usr/bin/python3" // starts faster than a version manager's shim
	}
	server, err := rlimit.NewServer(t.Context(), o)
	closeAtEnd(t, server, err)
	return Box{Name: "rlimit", Opener: server}
}

// Containerd returns a client of the tests' containerd daemon.
func Containerd(t testing.TB) Box {
	t.Helper()
	return containerdWith(t, "")
}

// GVisor is like [Containerd], with gVisor as the kernel of each sandbox. It is
// slow, so [Each] leaves it out.
func GVisor(t testing.TB) Box {
	t.Helper()
	return containerdWith(t, testenv.Var(t, "AGENTSMITH_TEST_GVISOR", "gVisor as a runtime of containerd"))
}

func containerdWith(t testing.TB, runtime string) Box {
	t.Helper()
	address, image := testenv.Var(t, "AGENTSMITH_TEST_CONTAINERD", "a containerd daemon"), Image(t)
	client, err := containerd.New(t.Context(), containerd.Options{Address: address, Runtime: runtime, Image: image, NoPull: true})
	closeAtEnd(t, client, err)
	return Box{"containerd", client, client, sandbox.Config{Image: image}}
}

// Docker returns a client of the tests' Docker engine.
func Docker(t testing.TB) Box {
	t.Helper()
	host, image := testenv.Var(t, "AGENTSMITH_TEST_DOCKER", "a Docker engine"), Image(t)
	client, err := docker.New(t.Context(), docker.Options{Host: host, Image: image, NoPull: true, Network: "host"})
	closeAtEnd(t, client, err)
	return Box{"docker", client, client, sandbox.Config{Image: image}}
}

// Image returns the name of the test image.
func Image(t testing.TB) string {
	t.Helper()
	return testenv.Var(t, "AGENTSMITH_TEST_IMAGE", "the test image")
}

// Open returns a sandbox that lasts until the test ends. The config is usually
// b.Config or a changed copy.
func (b Box) Open(t testing.TB, c sandbox.Config) sandbox.Sandbox {
	t.Helper()
	box, err := b.Opener.Open(t.Context(), c)
	closeAtEnd(t, box, err)
	return box
}

// closeAtEnd takes the results of opening something that lasts until the test ends.
func closeAtEnd(t testing.TB, c io.Closer, err error) {
	t.Helper()
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, c.Close()) })
}
