package reasoning_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/internal/reasoning"
)

func ExampleSplitter() {
	var s reasoning.Splitter
	for _, piece := range []string{"<thi", "nk>Add them.</th", "ink>\n\n42"} {
		thought, text := s.Write(piece)
		fmt.Printf("%q %q\n", thought, text)
	}
	// Output:
	// "" ""
	// "Add them." ""
	// "" "42"
}

func ExampleStrip() {
	fmt.Println(reasoning.Strip("Perhaps 41.</think>42"))
	// Output: 42
}

func TestSplitterIgnoresWherePiecesAreCut(t *testing.T) {
	for _, c := range []struct{ reply, thought, text string }{
		{" \n<think>a < b</think>\r\n\n c", "a < b", " c"},
		{"<think>never closed</thi", "never closed</thi", ""},
		{" a <think>b</think>", "", " a <think>b</think>"},
		{"\n<thi", "", "\n<thi"},
	} {
		for size := 1; size <= len(c.reply); size++ {
			var s reasoning.Splitter
			var thought, text string
			add := func(a, b string) { thought, text = thought+a, text+b }
			for piece := range slices.Chunk([]byte(c.reply), size) {
				add(s.Write(string(piece)))
			}
			add(s.Flush())
			if thought != c.thought || text != c.text {
				t.Errorf("%q in pieces of %d: got %q and %q", c.reply, size, thought, text)
			}
		}
	}
}

func TestCloser(t *testing.T) {
	for _, c := range []struct{ text, opener, want string }{
		{"</THINK>x", "", "</THINK>"},
		{"</thought>", "<Think>", "</thought>"},
		{"[/THINK]", "<think>", ""},
		{"[/think]", "[THINK]", ""},
		{"</think>", "[THINK]", ""},
		{"</think>", "<|think|>", ""},
		{"<|end|>", "", ""},
		{"<|end|>", "<|think|>", "<|end|>"},
	} {
		if got := reasoning.Closer(c.text, reasoning.Opener(c.opener)); got != c.want {
			t.Errorf("Closer(%q, %q) = %q, want %q", c.text, c.opener, got, c.want)
		}
	}
}

func TestReopen(t *testing.T) {
	if !reasoning.LacksOpener("a</think>b") || reasoning.LacksOpener("<think>a</think>b") || reasoning.LacksOpener("b") {
		t.Error("LacksOpener must hold only for a closer without its opener")
	}
	if got := reasoning.Reopen("a") + " " + reasoning.Reopen("a</think>b"); got != "<think>a a</think>b" {
		t.Errorf("got %q", got)
	}
}
