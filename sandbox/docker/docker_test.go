package docker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/docker"
	"github.com/agentsmith/agentsmith/sandbox/sandboxtest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	b := testbox.Docker(t)
	sandboxtest.Run(t, b.Opener, b.Config)
}

func TestRuntimeIsPassedOn(t *testing.T) {
	t.Parallel()
	address := testenv.Var(t, "AGENTSMITH_TEST_DOCKER", "a docker daemon")
	client, err := docker.New(t.Context(), docker.Options{Host: address, Runtime: "absent", NoPull: true})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, err := client.Open(t.Context(), sandbox.Config{Image: testbox.Image(t)}); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("Open = %v, want an error that names the runtime", err)
	}
}

// The command runs runc whatever the runtime is called, and can make every mount writable.
func TestAnUnknownRuntimeMustProtectReadOnlyFiles(t *testing.T) {
	address := testenv.Var(t, "AGENTSMITH_TEST_DOCKER", "a docker daemon")
	for readOnly, want := range map[string]string{"true": "<nil>", "false": "the runtime other lets code empty read-only files"} {
		command := filepath.Join(t.TempDir(), "docker")
		script := "#!/bin/bash\nset -- \"${@/--runtime=other/--runtime=runc}\"\nexec docker \"${@/readonly=true/readonly=" + readOnly + "}\"\n"
		testenv.Check(t, os.WriteFile(command, []byte(script), 0o700))
		client, err := docker.New(t.Context(), docker.Options{Command: command, Host: address, Runtime: "other", NoPull: true})
		testenv.Check(t, err)
		for range 2 {
			_, err := client.Open(t.Context(), sandbox.Config{Image: testbox.Image(t), Read: []string{t.TempDir()}})
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("Open = %v, want %s", err, want)
			}
		}
		testenv.Check(t, client.Close())
	}
}

func TestNoDaemon(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "none")
	if _, err := docker.New(t.Context(), docker.Options{Host: "unix://" + socket}); err == nil {
		t.Error("New succeeded without a daemon")
	}
}

func Example() {
	ctx := context.Background()
	client, err := docker.New(ctx, docker.Options{})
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
