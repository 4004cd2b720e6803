// Package testollama runs a real Ollama for a test.
package testollama

import (
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// environment has none of the user's variables, so that their models and their account stay out of it.
func environment(home, address string, settings []string) []string {
	return append([]string{"HOME=" + home, "OLLAMA_HOST=" + address, "OLLAMA_NO_CLOUD=1"}, settings...)
}

// Start returns the URL of an Ollama on loopback that has no models. Settings are variables
// for it, as NAME=value.
func Start(t *testing.T, settings ...string) string {
	t.Helper()
	testenv.Long(t)
	program := testenv.Program(t, "ollama")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	address := listener.Addr().String()
	listener.Close()
	cmd := exec.CommandContext(t.Context(), program, "serve")
	cmd.Env = environment(t.TempDir(), address, settings)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it ends its runners
	cmd.WaitDelay = 10 * time.Second
	testenv.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
			return "http://" + address
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
