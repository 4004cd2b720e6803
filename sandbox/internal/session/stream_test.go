package session

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/terminal"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
)

// checkLines cuts text at random, and checks that what streams is safe, and whole if it is plain.
func checkLines(t *testing.T, text string, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	var l lines
	var got string
	for rest := text; rest != ""; {
		n := 1 + random.IntN(len(rest))
		got, rest = got+l.add(rest[:n]), rest[n:]
		if random.IntN(2) == 0 {
			got += l.start()
		}
	}
	got += l.rest()
	if strings.ContainsAny(got, "\r\b\a\x1b") || !strings.ContainsAny(text, "\r\b\a\x1b") && got != text {
		t.Errorf("%q streams as %q", text, got)
	}
}

func TestLines(t *testing.T) {
	parts := []string{"a", "é", "\n", "\xff", "\r", "\b", "\x1b[1m", "\x1b"}
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(500) {
		var text string
		for range 12 {
			text += parts[random.IntN(4+4*int(seed%2))]
		}
		checkLines(t, text, seed)
	}
	var l lines
	if got := l.add("1%") + l.start() + l.add("\r2%") + l.start() + l.add("\r3%\nok") + l.start() + l.add("\r\n"); got != "1%\n3%\nok\n" {
		t.Errorf("%q", got)
	}
	if l.add(strings.Repeat("\r1", maxWrite)); len(l.held) > maxWrite {
		t.Errorf("%d bytes of an endless line are held", len(l.held))
	}
}

func FuzzLines(f *testing.F) {
	f.Add("1%\r2%\n\x1b[31mé\n", uint64(1))
	f.Fuzz(checkLines)
}

type slowWriter struct {
	pause time.Duration
	got   strings.Builder
}

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(w.pause)
	return w.got.Write(p)
}

func TestASlowWriterGetsTheTimeThatIsLeft(t *testing.T) {
	flood := []byte(strings.Repeat(strings.Repeat("x", 1023)+"\n", 64))
	for name, c := range map[string]struct {
		left, most time.Duration
		whole      bool
	}{
		"in time": {time.Hour, time.Minute, true},
		"late":    {time.Second, time.Second + writeWait, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &Session{output: clip.Ends(100), life: context.Background()}
			s.screen = terminal.NewWriter(s.output)
			w, start := &slowWriter{pause: 300 * time.Millisecond}, time.Now()
			st := &step{job: &job{session: s, ctx: t.Context(), due: start.Add(c.left)}, exit: new(exit), stream: s.startStream(w)}
			const behind = 256 << 10 // less than is usual, for speed
			st.stream.behind.Head, st.stream.behind.Tail = behind/2, behind/2
			for range 8 {
				st.stream.add(flood)
				synctest.Wait()
			}
			s.addOutput([]byte("end\n"))
			s.takeOutput()
			st.endStream()
			got, took := w.got.String(), time.Since(start)
			time.Sleep(time.Hour)
			whole := strings.HasSuffix(got, "end\n") && strings.Contains(got, "bytes left out")
			if took > c.most || whole != c.whole || w.got.Len() != len(got) || len(got) > behind+2*len(flood) {
				t.Errorf("%s: %d bytes in %v, and %d in the end", name, len(got), took, w.got.Len())
			}
		})
	}
}

// The code can write its own Report, so the worker's bounds are not enough.
func TestTheHostBoundsImages(t *testing.T) {
	dot := testimage.New("dot", 1, 1).Data
	forged := [][]byte{append(dot, make([]byte, maxImageBytes)...), {}, []byte("<html>")}
	for range 100 {
		forged = append(forged, dot)
	}
	var r report
	testenv.Check(t, json.Unmarshal(encode(map[string]any{"images": forged, "surplus": -1}), &r))
	images, notes := r.check()
	if len(images) != maxImages-3 || len(notes) != 2 || !strings.Contains(notes[0], "2 could not") || !strings.Contains(notes[1], "1 had no room") {
		t.Errorf("%d images, and the notes %q", len(images), notes)
	}
}
