package session

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

func Example() {
	// The end of the second job, as the supervisor would send it.
	fmt.Printf("%q\n", frame{kindDone, 2, []byte(`{"code":0}`)}.appendTo(nil))
	// Output: "D\x00\x00\x00\x02\x00\x00\x00\n{\"code\":0}"
}

// scripted starts a session whose supervisor greets, writes rest, and then neither reads nor writes.
func scripted(t *testing.T, rest []byte) (*Session, error) {
	unread, in := io.Pipe()
	out, silent := io.Pipe()
	greeting := frame{kindReady, 0, []byte("{}")}.appendTo(nil)
	c, _ := Normalize(sandbox.Config{})
	return Start(t.Context(), Transport{
		In: in, Out: io.MultiReader(bytes.NewReader(append(greeting, rest...)), out),
		Stderr: new(clip.Buffer),
		Stop: func(<-chan struct{}) error {
			unread.Close()
			return silent.Close()
		},
	}, NewPlan(c, "scripted"))
}

func TestSilentSupervisorIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := scripted(t, nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := s.Exec(t.Context(), sandbox.Code{Source: "1"}); err == nil || !strings.Contains(err.Error(), "does not answer") {
			t.Errorf("Exec = %v", err)
		}
	})
}

func TestCallsAreBoundedWithoutTheSupervisor(t *testing.T) {
	for _, sizes := range [][]int{make([]int, maxCalls+1), {maxBody, 1}} {
		var j job
		for i, n := range sizes {
			if got, want := j.admit(frame{kindCall, 1, make([]byte, n)}), i < len(sizes)-1; got != want {
				t.Errorf("call %d of %d: admit = %v, want %v", i+1, len(sizes), got, want)
			}
		}
	}
}

// Whatever a supervisor writes, a step ends and its result is bounded.
func FuzzSupervisorOutput(f *testing.F) {
	f.Add([]byte("Segmentation fault\n"))
	f.Add([]byte("O\x00\x00\x00\x00\xff\xff\xff\xff"))
	f.Add(frame{kindOutput, 0, make([]byte, 100<<10)}.appendTo(nil))
	f.Add(frame{kindDone, 1, []byte("[")}.appendTo(frame{kindCall, 1, []byte("{}")}.appendTo(nil)))
	f.Add(bytes.Repeat(frame{kindReady, 0, nil}.appendTo(nil), 2*backlog))
	f.Fuzz(func(t *testing.T, output []byte) {
		synctest.Test(t, func(t *testing.T) {
			s, err := scripted(t, output)
			if err != nil {
				return
			}
			defer s.Close()
			r, err := s.Exec(t.Context(), sandbox.Code{Source: "1"})
			if len(r.Output) > 65<<10 || len(r.Value) > 65<<10 || err == nil && r.Status == "" {
				t.Errorf("Exec = %.200v, %v", r, err)
			}
		})
	})
}
