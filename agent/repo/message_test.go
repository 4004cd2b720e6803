package repo

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/agent"
)

func TestParts(t *testing.T) {
	long := "The parser dropped the last line. " + strings.Repeat("It did so often. ", 6)
	for said, want := range map[string]string{
		"Keep the last line\r\n\r\nCause: No newline.\r\nChange: Flush.":         "Keep the last line|No newline.|Flush.",
		"Subject: Keep it\n**Root cause:** A race. Changes: A lock.\n- And more": "Keep it|A race.|A lock.\n- And more",
		"Keep it\n\nIt was lost because: reasons.":                               "Keep it||It was lost because: reasons.",
		"Cause: A race.\nChange: A lock.":                                        "|A race.|A lock.",
		"Done.":                                                                  "||Done.",
		long:                                                                     "The parser dropped the last line.||" + strings.TrimSpace(long),
		`{"subject": "Keep it", "cause": "A race.", "change": "A lock."}`: "Keep it|A race.|A lock.",
	} {
		answer := agent.Text(said)
		if said[0] == '{' {
			answer = agent.Value(said)
		}
		subject, cause, change := parts(explanation(answer))
		if got := subject + "|" + cause + "|" + change; got != want {
			t.Errorf("%q: got %q", said, got)
		}
	}
}

func TestStyle(t *testing.T) {
	for _, c := range [][3]string{
		{"feat: add a|fix(x): mend b|Bump c", "Keep the line.", "fix: keep the line"},
		{"feat: add a|fix(x): mend b", "Fix(parse): Keep it", "fix(parse): keep it"},
		{"feat: add a|fix(x): mend b", "JSON is kept", "fix: JSON is kept"},
		{"net/http: add a|os, io: mend b", "Keep the line", "parse: keep the line"},
		{"Fixed #1 -- Added a.|Refs #2 -- Mended b.", "kept the line", "Kept the line."},
		{"Add a|Mend b", "parse_line keeps it", "parse_line keeps it"},
		{"", "Keep the line.", "Keep the line"},
	} {
		if got := styleOf(strings.Split(c[0], "|")).apply(c[1], []string{"src/parse/line.go"}); got != c[2] {
			t.Errorf("%q after %q: got %q", c[1], c[0], got)
		}
	}
}

// checkMessage requires a subject of one line, and that no word of the cause or the change is lost.
func checkMessage(t *testing.T, said string) {
	var fix Fix
	fix.Subject, fix.Cause, fix.Change = parts(explanation(agent.Text(said)))
	issue := Issue{Text: "A bug"}
	fix.Subject = style{conventional: true, lower: true}.apply(fix.subject(issue), nil)
	subject, body, _ := strings.Cut(fix.Message(issue), "\n")
	words := func(text string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(text, "\x00", "")), " ")
	}
	if !conventional.MatchString(subject+" ") || !utf8.ValidString(subject+body) || len(said) < 1000 && words(body) != words(fix.Cause+" "+fix.Change) {
		t.Errorf("%q gave %q", said, fix.Message(issue))
	}
}

func TestMessageProperties(t *testing.T) {
	pieces := []string{"Cause:", "Change:", "Subject: ", "\n", "\n\n", " ", ". ", "fix: ", "é", "word", "**", "#", "\x00", strings.Repeat("long", 20)}
	random := rand.New(rand.NewPCG(21, 1))
	for range 2000 {
		var said strings.Builder
		for range random.IntN(20) {
			said.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkMessage(t, said.String())
	}
}

func FuzzMessage(f *testing.F) {
	f.Add("Keep it\n\nCause: A race. Change: A lock.")
	f.Fuzz(checkMessage)
}
