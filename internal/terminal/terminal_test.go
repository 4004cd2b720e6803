package terminal_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/terminal"
)

func Example() {
	fmt.Println(terminal.Render("10%\r50%\r100%\n\x1b[32mpassed\x1b[0m"))
	// Output:
	// 100%
	// passed
}

var screens = map[string]string{
	"a\r\nb\r\n":                                "a\nb\n",
	"hello world\rbye":                          "byelo world",
	"█░░\r██":                                   "██░",
	"long line\r\x1b[Kok":                       "ok",
	"long line\x1b[2K\x1b[1Gok\n":               "ok\n",
	"wait |\b/\b-\bdone":                        "wait done",
	"12%\x1b[3D99%":                             "99%",
	"a 1\nb 1\n\x1b[2Aa 2\nb 2\n":               "a 2\nb 2\n",
	"\router 0\n\rinner 9\x1b[A\router 1":       "outer 1\ninner 9",
	"x\ny\nz\x1b[1F\x1b[Jw":                     "x\nw",
	"kept\n\x1b[2J\x1b[Hnext":                   "kept\nnext",
	"\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\":  "link",
	"\x1b]0;title\a\x1b(B\x1b[?25lplain\x1b[m":  "plain",
	"\x1b]never closed\nnext":                   "]never closed\nnext",
	"\x1b[99999999999999999999A\x1b[9B\b\btext": "text",
	"\xff\x00\t\xe2\x96":                        "\xff\x00\t\xe2\x96",
}

func TestRender(t *testing.T) {
	for text, want := range screens {
		if got := terminal.Render(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestPlainTextOfAnySizeStays(t *testing.T) {
	for _, text := range []string{strings.Repeat("line é\n", 5000), strings.Repeat("é", 100_000) + "\nend"} {
		if got := inPieces(text, 4097); got != text {
			t.Errorf("%d bytes became %d", len(text), len(got))
		}
	}
}

func inPieces(text string, size int) string {
	var b strings.Builder
	w := terminal.NewWriter(&b)
	for at := 0; at < len(text); at += size {
		fmt.Fprint(w, text[at:min(at+size, len(text))])
	}
	_ = w.Flush()
	return b.String()
}

func checkAnyText(t *testing.T, text string) {
	text = strings.ToValidUTF8(text[:min(len(text), 1000)], "?")
	got := terminal.Render(text)
	if strings.ContainsAny(got, "\r\b\a\x1b") || len(got) > len(text) || got != inPieces(text, 1) {
		t.Errorf("%q: got %q, and byte by byte %q", text, got, inPieces(text, 1))
	}
}

func TestHowTheStreamIsCutMakesNoDifference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "é█", "\n", "\r", "\b", "\x1b", "[", "]", "\a", "2", "A", "K", "G", "D", "J", "B", "m", "\x1b["}
	for range 3000 {
		var b strings.Builder
		for range random.IntN(24) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkAnyText(t, b.String())
	}
}

func FuzzRender(f *testing.F) {
	for text := range screens {
		f.Add(text)
	}
	f.Fuzz(checkAnyText)
}
