package session

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/sandbox"
)

func Example() {
	b := Buffer{Limit: 8}
	fmt.Fprint(&b, "head, much more, tail")
	fmt.Println(b.String())
	// Output:
	// head
	// [... 13 bytes left out ...]
	// tail
}

func TestBufferIgnoresHowWritesAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := strings.Repeat("aé世😀", random.IntN(20))
		whole, pieces := Buffer{Limit: 1 + random.IntN(100)}, Buffer{}
		pieces.Limit = whole.Limit
		fmt.Fprint(&whole, text)
		for rest := text; rest != ""; {
			n := 1 + random.IntN(len(rest))
			fmt.Fprint(&pieces, rest[:n])
			rest = rest[n:]
		}
		got, dropped := pieces.Take()
		kept := len(text) - int(dropped)
		if got != whole.String() || !utf8.ValidString(got) || kept > whole.Limit || dropped == 0 && got != text {
			t.Fatalf("limit %d: %q became %q, with %d dropped", whole.Limit, text, got, dropped)
		}
	}
}

// scripted starts a session whose supervisor greets, writes rest, and then neither reads nor writes.
func scripted(t *testing.T, rest []byte) (*Session, error) {
	unread, in := io.Pipe()
	out, silent := io.Pipe()
	greeting := frame{kindReady, 0, []byte("{}")}.appendTo(nil)
	c, _ := Normalize(sandbox.Config{})
	return Start(t.Context(), Transport{
		In: in, Out: io.MultiReader(bytes.NewReader(append(greeting, rest...)), out),
		Stop: func(<-chan struct{}) error {
			unread.Close()
			return silent.Close()
		},
	}, c, sandbox.Info{}, Layout{})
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
