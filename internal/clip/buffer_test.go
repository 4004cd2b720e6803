package clip

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func ExampleBuffer() {
	b := Ends(8)
	fmt.Fprint(b, "head, much more, tail")
	fmt.Println(b)
	// Output:
	// head
	// [... 13 bytes left out ...]
	// tail
}

func TestBufferKeepsTheEndsHoweverTheStreamIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		stream := []byte(strings.Repeat("aé€😀", random.IntN(30)))
		b := Buffer{Head: random.IntN(3) * random.IntN(50), Tail: random.IntN(3) * random.IntN(50)}
		for rest := stream; len(rest) > 0; {
			n := 1 + random.IntN(len(rest))
			if wrote, err := b.Write(rest[:n]); wrote != n || err != nil {
				t.Fatalf("Write = %d, %v; want %d", wrote, err, n)
			}
			rest = rest[n:]
		}
		want, cut := stream, len(stream) > b.Head+b.Tail
		if cut {
			want = append(bytes.Clone(stream[:b.Head]), stream[len(stream)-b.Tail:]...)
		}
		if !bytes.Equal(b.Bytes(), want) || b.Cut() != cut {
			t.Fatalf("%d and %d of %q: kept %q, cut %v", b.Head, b.Tail, stream, b.Bytes(), b.Cut())
		}
		text, dropped := b.Take()
		if !utf8.ValidString(text) || fullSize(text) != int64(len(stream)) || (dropped > 0) != cut {
			t.Fatalf("%d and %d of %q: Take = %q, %d", b.Head, b.Tail, stream, text, dropped)
		}
		if b.String() != "" {
			t.Fatalf("after Take it holds %q", b.String())
		}
	}
}

func TestBufferWithAnErrorRefusesWhatDoesNotFit(t *testing.T) {
	b := Buffer{Head: 4, Err: errors.New("too long")}
	if _, err := b.Write([]byte("four")); err != nil || b.Cut() {
		t.Errorf("a write that just fits: %v, cut %v", err, b.Cut())
	}
	if _, err := b.Write([]byte("!")); !errors.Is(err, b.Err) || !b.Cut() || string(b.Bytes()) != "four" {
		t.Errorf("one byte more: %v, cut %v, kept %q", err, b.Cut(), b.Bytes())
	}
}
