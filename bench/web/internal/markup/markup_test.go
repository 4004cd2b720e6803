package markup_test

import (
	"fmt"
	"html/template"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/net/html"

	"github.com/agentsmith/agentsmith/bench/web/internal/markup"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func Example() {
	fmt.Print(markup.Prose("A `List<T>` is <b>not</b> [safe](javascript:run())."))
	fmt.Print(markup.Code("python", "return 1"))
	// Output:
	// <p>A <code>List&lt;T&gt;</code> is &lt;b&gt;not&lt;/b&gt; <span class="link" title="javascript:run()">safe</span>.</p>
	// <span class="k">return</span> <span class="n">1</span>
}

var (
	elements   = strings.Fields("p br hr h1 h2 h3 h4 h5 h6 em strong del code pre blockquote ul ol li span table thead tbody tr th td")
	attributes = strings.Fields("class title start align")
)

// inert returns the text of a fragment, which must be able to neither run, load nor lead anywhere.
func inert(t *testing.T, fragment template.HTML) string {
	var text strings.Builder
	for z := html.NewTokenizer(strings.NewReader(string(fragment))); z.Next() != html.ErrorToken; {
		token := z.Token()
		if token.Type == html.TextToken {
			text.WriteString(token.Data)
		} else if !slices.Contains(elements, token.Data) || slices.ContainsFunc(token.Attr, func(a html.Attribute) bool { return !slices.Contains(attributes, a.Key) }) {
			t.Fatalf("%s in %s", token, fragment)
		}
	}
	return text.String()
}

func check(t *testing.T, input string) {
	inert(t, markup.Prose(input))
	var want string
	for _, char := range input {
		if unicode.Is(unicode.Cf, char) {
			want += fmt.Sprintf("⟨%U⟩", char)
		} else {
			want += show.Plain(string(char))
		}
	}
	if want != "" {
		want = strings.TrimSuffix(want, "\n") + "\n"
	}
	for _, language := range []string{"python", "html", "make", "none"} {
		if got := inert(t, markup.Code(language, input)); got != want {
			t.Fatalf("as %s, %q reads %q", language, input, got)
		}
	}
	files, _ := markup.Diff("diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-" + input + "\n+" + input + "\n")
	for _, file := range files {
		for _, hunk := range file.Hunks {
			for _, row := range hunk.Rows {
				inert(t, row.HTML)
			}
		}
	}
}

var pieces = []string{
	"<script>", "</script>", "<img src=x onerror=a>", "<!--", "<http://a.b>", "<a@b.c>", "[", "]", "(", ")", "![", "](javascript:a)", `"`, "'", "&lt;", "&#x3c;",
	"\n", "\n\n", "\r", "```", "```html\"><b>\n", "|", "|:-:|\n", "[a]: b", "[a]", "#", "*", "1. ", "> ", "    ", "\t", "a", `"""`, "\u202e", "\u200b", "\x00", "\xff", "\\", "+", "-",
}

func TestAnyTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var input strings.Builder
		for range random.IntN(24) {
			input.WriteString(pieces[random.IntN(len(pieces))])
		}
		check(t, input.String())
	}
}

func FuzzMarkup(f *testing.F) {
	f.Add(strings.Join(pieces, ""))
	f.Fuzz(check)
}

func TestSmallInputGivesNoHugeOutput(t *testing.T) {
	for name, input := range map[string]string{
		"table":      strings.Repeat("|a", 3000) + "\n" + strings.Repeat("|-", 3000) + "\n" + strings.Repeat("a\n", 3000),
		"references": strings.Repeat("[a] ", 3000) + "\n\n[a]: " + strings.Repeat("b", 30_000),
	} {
		if size := len(markup.Prose(input)); size > 100*len(input) {
			t.Errorf("%s: %d bytes gave %d", name, len(input), size)
		}
	}
}

func TestTablesAndLinksOfADocument(t *testing.T) {
	got := markup.Document("a|b\n-|-:\n`x\\|y`|[in](b.md) [out](c)", func(target string) string { return map[string]string{"b.md": "/b?a&b"}[target] })
	testrepo.Contains(t, string(got), "<code>x|y</code>", `<td align="right"><a class="link" href="/b?a&amp;b">in</a> <span class="link" title="c">out</span>`)
}

func TestPastedCodeKeepsItsCharacters(t *testing.T) {
	for _, text := range []string{"See __init__.py and <T>.", "Boom\n  File \"a.py\", line 1\n    a*b*c"} {
		testrepo.Contains(t, inert(t, markup.Prose(text)), text)
	}
}

func TestDiffShowsWhatLinesDoNot(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"ends": "a\nb\nc\n", "gone": "x\n", "run": "", "py.py": "1\n"})
	files, err := markup.Diff(testrepo.Shell(t, dir, `printf 'a\nb\r\nc' > ends; rm gone; chmod +x run; printf '\0' > é; ln -s /etc link
		printf '# a\rrun()\342\200\256\n' > py.py; git add -A; git diff --cached --binary`))
	if err != nil {
		t.Fatal(err)
	}
	testrepo.Contains(t, fmt.Sprint(files), "{1 1 a } {2 0 b } {3 0 c } {0 2 b CRLF} {0 3 c no line end}", "gone [deleted] 0 1", "run [made executable]",
		"é [new binary", "link [new symbolic link]", "# a␍run()⟨U+202E⟩")
}
