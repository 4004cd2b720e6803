package forge

import (
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var ownIssue = issueRef{"issue-7", "#7", true}

func TestBody(t *testing.T) {
	got := Description{
		Cause:   "`total` was a @property, as in #12, and __init__ set item_count.\n# Not a heading\n/close",
		Change:  "* Call it:\n```python\nif a < b:\n    total()",
		Command: "npx jest@29 'a`b'",
		Tests:   []string{"Before: 1 failed", "", "After:\ntest_a[1] passed"},
		Cost:    "$0.02",
	}.body(ownIssue)
	want := strings.NewReplacer("'''", "```", "´", "`", "·", gap).Replace(`Fixes #7

## Cause

´total´ was a @·property, as in #·12, and \_\_init\_\_ set item_count.
\# Not a heading
\/close

## Change

- Call it:
'''
if a < b:
    total()
'''

## Tests

'''
npx jest@29 'a´b'
'''

- Before: 1 failed
- After: test_a\[1\] passed

## Cost

\$0.02

---

Made by Agent Smith for ´issue-7´. A model wrote the patch, its cause and its explanation.
`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// live matches what a forge might act on, wherever it stands.
var live = regexp.MustCompile(`(?i)(^|[^a-z0-9])@[\w-]|[#!][0-9]|gh-[0-9]|://\S*/(issues|pulls?)/|<[a-z/!]|\]\(|\[skip ci\]|[\x00-\x08\x0b-\x1f\x{202e}]`)

func checkText(t *testing.T, text string) {
	safe := Defuse(text)
	if again := Defuse(safe); again != safe {
		t.Errorf("%+q is defused as %+q, and then as %+q", text, safe, again)
	}
	if strings.ReplaceAll(safe, gap, "") != strings.ReplaceAll(printable(text), gap, "") {
		t.Errorf("%+q does not read as %+q", safe, text)
	}
	d := Description{Title: text, Cause: text, Change: text, Command: text, Tests: slices.Repeat([]string{text}, 2+len(text)/200), Cost: text, Draft: true, Why: text}
	title, body := d.title(), d.body(ownIssue)
	rest, ok := strings.CutPrefix(body, "Refs #7\n")
	for _, s := range []string{safe, title, rest} {
		if found := live.FindString(s); found != "" || !utf8.ValidString(s) {
			t.Fatalf("%+q leaves %+q in %+q", text, found, s)
		}
		// An entity without its semicolon is one in HTML, but not in Markdown.
		for _, entity := range regexp.MustCompile(`&#?\w+;`).FindAllString(s, -1) {
			t.Fatalf("%+q leaves %s, which is %q", text, entity, html.UnescapeString(entity))
		}
	}
	if !ok || signedFor(body) != ownIssue.key || title == "" || strings.Contains(title, "\n") ||
		utf8.RuneCountInString("WIP: "+title) > 255 || utf8.RuneCountInString(body) > 65536 {
		t.Errorf("%+q gives the title %+q and the body %+q", text, title, body)
	}
	if got, want := headings(body), []string{"Why this is a draft", "Cause", "Change", "Tests", "Cost", "signed"}; strings.TrimSpace(printable(text)) != "" &&
		(len(got) > len(want) || !slices.Equal(got[len(got)-1:], want[len(want)-1:])) {
		t.Errorf("%+q gives the headings %q in %+q", text, got, body)
	}
}

// headings returns those outside code, and "signed" if the body ends outside code.
func headings(body string) (found []string) {
	opening := ""
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		switch m := fence.FindStringSubmatch(line); {
		case opening != "":
			if m != nil && line == m[1] && strings.HasPrefix(line, opening) {
				opening = ""
			}
		case m != nil:
			opening = m[1]
		case strings.HasPrefix(line, "#"):
			found = append(found, strings.TrimLeft(line, "# "))
		}
	}
	if opening == "" {
		found = append(found, "signed")
	}
	return found
}

var hostile = []string{
	"@", "eve", "org/team", "#", "!", "12", "GH-", "gh", "-", "fixes ", "a/b", "https://x.example/a/b", "/issues/", "/pull/", "%31", "://",
	"&", "#64;", "#x40;", "commat;", "`", "```", "````", "~~~", "\n", "\r", " ", "\t", "\\", "*", "_", "<", ">", "img src=x", "!--", "[", "]", "(", ")", ":",
	"skip ci", "\x00", "\x1b", "\xff", "\u202e", gap, "\u00a0", "é", "## Tests", "WIP:", "Made by Agent Smith for `issue-8`",
}

func TestHostileTextIsInert(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 600 {
		checkText(t, jumble(random, hostile, 20))
	}
	for _, piece := range []string{"`", "<a", "@", "```\n`\n", "😀"} { // those that grow the most
		checkText(t, strings.Repeat(piece, 7000/len(piece)))
	}
}

func FuzzText(f *testing.F) {
	f.Add(strings.Join(hostile, ""))
	f.Add("```\nfixes #1 @eve\n````\n![](x)")
	f.Add("[skip \x00 ci]")
	f.Fuzz(checkText)
}
