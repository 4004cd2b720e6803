package report

import (
	"cmp"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/bench"
)

// Options adjust a report. The zero value is ready to use.
type Options struct {
	// Title defaults to "Benchmark report".
	Title string
	// Cutoffs split the scores on tasks that have dates, as at the ends of the models'
	// training data. Without any they are split by year.
	Cutoffs []time.Time
	// Home, if set, is the address of the site that serves the page, to which it then links back.
	Home string
}

func (o Options) title() string { return cmp.Or(o.Title, "Benchmark report") }

// Text writes the tables of a report for a terminal.
func Text(w io.Writer, results iter.Seq2[bench.Result, error], opts Options) error {
	return writeBlocks(w, results, opts, dialect{
		heading:   func(_ int, text string) string { return plain(text) + "\n" },
		paragraph: func(text string) string { return wrap(plain(text), 100) },
		table:     (*table).text,
	})
}

// A dialect writes the blocks of a report that is not a page. Each ends in a
// newline.
type dialect struct {
	heading   func(level int, text string) string
	paragraph func(text string) string
	table     func(*table) string
}

// writeBlocks writes nothing unless it has read all results.
func writeBlocks(w io.Writer, results iter.Seq2[bench.Result, error], opts Options, d dialect) error {
	boards, err := collect(results, nil)
	if err != nil {
		return err
	}
	blocks := []string{d.heading(1, opts.title())}
	for _, b := range boards {
		b.cutoffs = opts.Cutoffs
		warnings := mapped(b.Cautions(), func(caution string) string { return "Warning: " + caution })
		blocks = append(blocks, d.heading(2, b.Name))
		blocks = append(blocks, mapped(append(nonEmpty(b.Summary(), b.Headline()), warnings...), d.paragraph)...)
		for _, t := range b.Tables() {
			blocks = append(blocks, nonEmpty(d.heading(3, t.Title), d.table(t), when(t.Note != "", d.paragraph(t.Note)))...)
		}
	}
	_, err = io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

func (t *table) text() string {
	lines := mapped(t.aligned(plain), func(row []string) string { return strings.TrimRight("  "+strings.Join(row, "  "), " ") })
	return strings.Join(lines, "\n") + "\n"
}

// aligned returns the head and the rows of t, escaped and padded to the widths
// of their columns.
func (t *table) aligned(escape func(string) string) [][]string {
	rows := mapped(append([][]cell{t.Head}, t.Rows...), func(cells []cell) []string {
		return mapped(cells, func(c cell) string { return escape(c.String()) })
	})
	for i, head := range t.Head {
		// Markdown's rule under the head needs three dashes.
		width := max(slices.Max(mapped(rows, func(row []string) int { return utf8.RuneCountInString(row[i]) })), 3)
		for _, row := range rows {
			pad := strings.Repeat(" ", width-utf8.RuneCountInString(row[i]))
			row[i] = when(!head.Left, pad) + row[i] + when(head.Left, pad)
		}
	}
	return rows
}

// wrap breaks text into lines of at most width bytes, but never within a word.
func wrap(text string, width int) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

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
