package report

import (
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/bench"
)

// Options adjust a report. The zero value is ready to use.
type Options struct {
	// Title defaults to "Benchmark report".
	Title string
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

func writeBlocks(w io.Writer, results iter.Seq2[bench.Result, error], opts Options, d dialect) error {
	boards, err := collect(results, nil)
	if err != nil {
		return err
	}
	blocks := []string{d.heading(1, opts.title())}
	for _, b := range boards {
		blocks = append(blocks, d.heading(2, b.Name), d.paragraph(b.Summary()))
		if headline := b.Headline(); headline != "" {
			blocks = append(blocks, d.paragraph(headline))
		}
		for _, caution := range b.Cautions() {
			blocks = append(blocks, d.paragraph("Warning: "+caution))
		}
		for _, t := range b.Tables() {
			blocks = append(blocks, d.heading(3, t.Title), d.table(t))
			if t.Note != "" {
				blocks = append(blocks, d.paragraph(t.Note))
			}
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
