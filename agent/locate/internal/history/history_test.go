package history_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/locate/internal/history"
	"github.com/agentsmith/agentsmith/internal/search"
)

func Example() {
	log := history.Parse("\x00:Fix the crash\n\x00\na.go\x00" + "\x00:Another crash\n\x00\na.go\x00b.go\x00c.go\x00d.go\x00")
	fmt.Println(log.Commits, log.Words["a.go"].Count(search.WholeTerm("crashes")))
	// Output: 2 1.5
}

func TestEachFileGetsTheWordsOfItsCommits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	want := map[string]float32{}
	for range 200 {
		path := []string{"a", ":b", "new\nline", "\nfirst"}[rng.IntN(4)]
		message := []string{"", "crash", "\n\ncrash\n:"}[rng.IntN(3)]
		fmt.Fprintf(&text, "\x00:%s\x00\n%s\x00", message, path)
		want[path] += float32(strings.Count(message, "crash"))
	}
	text.WriteString("\x00:crash in a sweeping change\x00\n" + strings.Repeat("a\x00", 31))
	log := history.Parse(text.String())
	for path, count := range want {
		if got := log.Words[path].Count(search.WholeTerm("crash")); got != count || log.Commits != 200 {
			t.Errorf("%q has the word %v times in %d commits, want %v", path, got, log.Commits, count)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("\x00:Fix\x00\na\x00\x00:\x00\n")
	f.Fuzz(func(t *testing.T, text string) {
		if log := history.Parse(text); log.Commits > strings.Count(text, "\x00\n") {
			t.Errorf("%d commits", log.Commits)
		}
	})
}
