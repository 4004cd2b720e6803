// Package testotlp gives a test the OpenTelemetry Collector's OTLP receiver, which is the
// program in .ci/otlpreceiver, and reads the traces that arrive there.
package testotlp

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// A Receiver listens on loopback.
type Receiver struct {
	// HTTP and GRPC are the URLs of the two protocols.
	HTTP, GRPC string
	// Stop ends the receiver, and returns a line of OTLP JSON for each export that it got.
	Stop func() string

	t testing.TB
}

// Start starts a receiver, which stops when the test ends.
func Start(t testing.TB) *Receiver {
	t.Helper()
	testenv.Long(t)
	program := testenv.Program(t, "otlpreceiver")
	for range 5 { // another test may take a port first
		http, grpc := freeAddress(t), freeAddress(t)
		cmd := exec.Command(program, http, grpc)
		cmd.Stderr = os.Stderr
		stdin, err := cmd.StdinPipe()
		testenv.Check(t, err)
		stdout, err := cmd.StdoutPipe()
		testenv.Check(t, err)
		testenv.Check(t, cmd.Start())
		lines := bufio.NewReader(stdout)
		if _, err := lines.ReadString('\n'); err != nil {
			_ = cmd.Wait() // it has said why
			continue
		}
		exports := make(chan []byte, 1)
		go func() {
			data, _ := io.ReadAll(lines) // Wait tells of a failure
			exports <- data
		}()
		stop := sync.OnceValue(func() string {
			stdin.Close()
			data := <-exports
			if err := cmd.Wait(); err != nil {
				t.Errorf("otlpreceiver: %v", err)
			}
			return string(data)
		})
		t.Cleanup(func() { stop() })
		return &Receiver{HTTP: "http://" + http, GRPC: "http://" + grpc, Stop: stop, t: t}
	}
	t.Fatal("otlpreceiver does not start")
	return nil
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Traces stops the receiver, and returns the [Outlines] of what it got. The test fails if
// a trace is not connected.
func (r *Receiver) Traces() []string {
	r.t.Helper()
	var spans []Span
	for line := range strings.Lines(r.Stop()) {
		var export struct {
			ResourceSpans []struct{ ScopeSpans []struct{ Spans []Span } }
		}
		testenv.Check(r.t, json.Unmarshal([]byte(line), &export))
		for _, resource := range export.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				spans = append(spans, scope.Spans...)
			}
		}
	}
	outlines, err := Outlines(spans)
	testenv.Check(r.t, err)
	return outlines
}
