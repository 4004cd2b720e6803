package containerd_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/containerd"
	"github.com/agentsmith/agentsmith/sandbox/sandboxtest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	b := testbox.Containerd(t)
	sandboxtest.Run(t, b.Opener, b.Config)
}

func TestRuntimeIsPassedOn(t *testing.T) {
	t.Parallel()
	address := testenv.Var(t, "AGENTSMITH_TEST_CONTAINERD", "a containerd daemon")
	client, err := containerd.New(t.Context(), containerd.Options{Address: address, Runtime: "io.containerd.absent.v1", NoPull: true})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, err := client.Open(t.Context(), sandbox.Config{Image: testbox.Image(t)}); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("Open = %v, want an error that names the runtime", err)
	}
}

func TestNoDaemon(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "none")
	if _, err := containerd.New(t.Context(), containerd.Options{Address: socket}); err == nil {
		t.Error("New succeeded without a daemon")
	}
}

func Example() {
	ctx := context.Background()
	client, err := containerd.New(ctx, containerd.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	box, err := client.Open(ctx, sandbox.Config{Image: "python:3.12"})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()
	result, err := box.Exec(ctx, sandbox.Code{Source: "6 * 7"})
	fmt.Println(result.Value, err)
}
