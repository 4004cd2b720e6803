package report

import (
	"html"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// GitHub's own parser reads the Markdown, with raw HTML let through.
func TestMarkdownKeepsTextAsText(t *testing.T) {
	cmd := exec.Command(testenv.Python(t), "-X", "utf8", "-c",
		"import sys, cmarkgfm; print(cmarkgfm.github_flavored_markdown_to_html(sys.stdin.read(), cmarkgfm.Options.CMARK_OPT_UNSAFE))")
	cmd.Stdin = strings.NewReader(poisoned().render(t, Markdown))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	ours := []string{"h1", "h2", "h3", "p", "table", "thead", "tbody", "tr", "th", "td"}
	for _, tag := range regexp.MustCompile(`</?([^\s>]+)[^>]*>`).FindAllStringSubmatch(string(out), -1) {
		if !slices.Contains(ours, tag[1]) {
			t.Fatalf("text became the element %s", tag[0])
		}
	}
	if got, want := strings.Count(string(out), "<table>"), len(poisoned().board(t).Tables()); got != want {
		t.Errorf("%d of %d tables survive", got, want)
	}
	shown := strings.ReplaceAll(html.UnescapeString(string(out)), "\u2060", "")
	wantText(t, shown, "<h2>"+hostile+"</h2>", "<td>"+hostile+"</td>")
}

func TestTextCannotSteerATerminal(t *testing.T) {
	if text := poisoned().render(t, Text); strings.ContainsAny(text, "\x1b\u202e") {
		t.Errorf("control characters in %q", text)
	}
}
