package sandboxtest_test

import (
	"io"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
)

// This takes a second of waiting, which is too much to ask of every executor.
func TestAWriterThatNeverReturnsDoesNotBreakTheTimeLimit(t *testing.T) {
	t.Parallel()
	box := testbox.Rlimit(t).Open(t, sandbox.Config{})
	unread, output := io.Pipe()
	defer unread.Close()
	code := sandbox.Code{Source: "import time\nprint(1); time.sleep(20)", Timeout: 500 * time.Millisecond, Output: output}
	if r, err := box.Exec(t.Context(), code); err != nil || r.Status != sandbox.TimedOut {
		t.Errorf("%+v, %v", r, err)
	}
	if r, err := box.Exec(t.Context(), sandbox.Code{Source: "print(2)"}); err != nil || r.Output != "2\n" {
		t.Errorf("the next step: %+v, %v", r, err)
	}
}
