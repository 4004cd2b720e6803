package report

import (
	"cmp"
	"io"
	"iter"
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
		blocks = append(blocks, d.heading(2, b.name), d.paragraph(b.summary()))
		if headline := b.headline(); headline != "" {
			blocks = append(blocks, d.paragraph(headline))
		}
		for _, caution := range b.cautions() {
			blocks = append(blocks, d.paragraph("Warning: "+caution))
		}
		for _, t := range b.tables() {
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
	var out strings.Builder
	for _, row := range t.aligned(plain) {
		out.WriteString(strings.TrimRight("  "+strings.Join(row, "  "), " ") + "\n")
	}
	return out.String()
}

// aligned returns the head and the rows of t, escaped and padded to the widths
// of their columns.
func (t *table) aligned(escape func(string) string) [][]string {
	var rows [][]string
	widths := make([]int, len(t.Head))
	for _, cells := range append([][]cell{t.Head}, t.Rows...) {
		row := make([]string, len(cells))
		for i, c := range cells {
			row[i] = escape(c.String())
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]), 3)
		}
		rows = append(rows, row)
	}
	for _, row := range rows {
		for i, text := range row {
			if pad := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text)); t.Head[i].Left {
				row[i] = text + pad
			} else {
				row[i] = pad + text
			}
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
