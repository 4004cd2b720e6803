package report

import (
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
)

// Markdown writes the tables of a report in GitHub's Markdown. Text from
// results makes no markup, link, image or mention there.
func Markdown(w io.Writer, results iter.Seq2[bench.Result, error], opts Options) error {
	return writeBlocks(w, results, opts, dialect{
		heading:   func(level int, text string) string { return strings.Repeat("#", level) + " " + escape(text) + "\n" },
		paragraph: func(text string) string { return escape(text) + "\n" },
		table:     (*table).markdown,
	})
}

func (t *table) markdown() string {
	rows := t.aligned(escape)
	rule := make([]string, len(t.Head))
	for i, head := range t.Head {
		rule[i] = strings.Repeat("-", len([]rune(rows[0][i]))-1) + []string{":", "-"}[count(head.Left)]
	}
	lines := mapped(slices.Insert(rows, 1, rule), func(row []string) string { return "| " + strings.Join(row, " | ") + " |" })
	return strings.Join(lines, "\n") + "\n"
}

var (
	// markup matches the characters that Markdown acts on within a line. An
	// underscore between letters is not one.
	markup = regexp.MustCompile("[\\\\`*\\[\\]<>&|~$]|\\b_+|_+\\b|#+ *$")
	// linkable matches where GitHub would link or notify, whatever is escaped:
	// addresses, mentions and the numbers of issues.
	linkable = regexp.MustCompile(`(?i)://|www\.|@\pL|#\d`)
)

// escape returns Markdown that shows text as it is, on one line.
func escape(text string) string {
	text = markup.ReplaceAllStringFunc(plain(text), func(m string) string {
		return `\` + strings.Join(strings.Split(strings.TrimSpace(m), ""), `\`) // a backslash before each character
	})
	// A word joiner is invisible, and ends the match.
	return linkable.ReplaceAllStringFunc(text, func(m string) string { return m[:1] + "&#8288;" + m[1:] })
}
