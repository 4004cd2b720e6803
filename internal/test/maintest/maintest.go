// Package maintest runs a program's main in a process of its own, so that a
// test sees its real command line, streams and exit status without building it.
package maintest

import (
	"bufio"
	"context"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// Variable makes the test binary the program when it is set to anything.
const Variable = "AGENTSMITH_TEST_MAIN"

// Main is the body of TestMain.
func Main(m *testing.M, main func()) {
	if os.Getenv(Variable) != "" {
		main()
		return
	}
	if signal.Ignored(syscall.SIGHUP) { // under nohup a program would inherit that, and a test of a closed terminal would hang
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	m.Run()
}

// Command returns the program with args, in an empty directory.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "Linux")
	}
	self, err := os.Executable()
	testenv.Check(t, err)
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), Variable+"=1")
	return cmd
}

// Run runs cmd to its end.
func Run(t testing.TB, cmd *exec.Cmd) (stdout, stderr string, status int) {
	t.Helper()
	var out, log strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), log.String(), cmd.ProcessState.ExitCode()
}

// Serve starts a program that says "Serving at URL". Stop, which is also called
// when the test ends, interrupts it and expects exit status 0.
func Serve(t testing.TB, cmd *exec.Cmd) (url string, stop func()) {
	t.Helper()
	pipe, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	testenv.Check(t, err)
	log := bufio.NewReader(pipe)
	first, _ := log.ReadString('\n')
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(os.Interrupt) // it may have ended already
		rest, _ := io.ReadAll(log)
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v\n%s%s", err, first, rest)
		}
	})
	t.Cleanup(stop)
	url, ok := strings.CutPrefix(strings.TrimSpace(first), "Serving at ")
	if !ok {
		t.Fatalf("the program said %q", first)
	}
	return url, stop
}

// Model serves p on loopback, and returns the flags that choose it.
func Model(t testing.TB, p provider.Provider) []string {
	server := httptest.NewServer(providertest.Handler(p))
	t.Cleanup(server.Close)
	return []string{"--model-name", "scripted", "--provider-url", server.URL}
}

// Step returns a model's reply that runs code.
func Step(code string) string { return "Thought: go on.\n```python\n" + code + "\n```" }

// MCP serves the tool hint(), which returns text, and returns the flags that
// reach it. The server also has a run_tests, to clash with the program's own.
func MCP(t *testing.T, text string) []string {
	t.Helper()
	say := func(context.Context, struct{}) (string, error) { return text, nil }
	server := mcp.Server{Tools: []agent.Tool{agent.NewTool("hint", "", say), agent.NewTool("run_tests", "", say)}}
	listener, err := server.Listen(":0")
	testenv.Check(t, err)
	done := make(chan error, 1)
	go func() { done <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return []string{"--mcp-server", "http://" + listener.Addr().String() + "/mcp"}
}
