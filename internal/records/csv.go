package records

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

var (
	// csvName matches the name of a table, whose content cannot tell.
	csvName      = regexp.MustCompile(`(?i)\.[ct]sv(\.gz)?$`)
	workbookName = regexp.MustCompile(`(?i)\.(xls[xmb]?|ods|numbers)$`)
	jsonNumber   = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	// typedSpace matches a table whose heading or first row has one space after its first separator.
	typedSpace = regexp.MustCompile(`^([^,;\t]*[,;] |[^\n]*\n[^,;\t\n]*[,;] \S)`)
	null       = json.RawMessage("null")
)

// parseCSV reads a table whose first row names the fields, in any case. As in a
// spreadsheet, a cell that holds a bare number is a number, and an empty one is null.
func parseCSV(name string, data []byte) ([]*Record, error) {
	data, err := textfile.Decode(name, data)
	if err != nil {
		return nil, err
	}
	// People type a space after a separator. Programs do not, and they leave a line of
	// indented code unquoted, so its spaces are dropped only where the file shows that habit.
	rows, err := readTable(name, data, typedSpace.Match(data))
	if errors.Is(err, csv.ErrBareQuote) {
		return readTable(name, data, true)
	}
	return rows, err
}

func readTable(name string, data []byte, spaced bool) (rows []*Record, err error) {
	r := csv.NewReader(bytes.NewReader(data))
	r.FieldsPerRecord = -1 // spreadsheets leave out the empty cells at a row's end
	// They also save with semicolons where numbers have a decimal comma. No field's name has either.
	if i := bytes.IndexAny(data, ",;\t"); i >= 0 {
		r.Comma = rune(data[i])
	}
	r.TrimLeadingSpace = spaced && r.Comma != '\t'
	var header []string
	var head *heading
	for {
		cells, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf(`%s:%d: not valid CSV: %w (a cell with a quotation mark is put in quotation marks, and its own are doubled)`, name, bad.StartLine, bad.Err)
		}
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		case strings.TrimSpace(strings.Join(cells, "")) == "", header == nil && cells[0] == "sep=": // Excel's word for the separator
			continue
		case len(rows) == maxRows:
			return nil, fmt.Errorf("%s: %w", name, errRows)
		}
		row := &Record{File: name, Separator: r.Comma, heading: head}
		row.Line, _ = r.FieldPos(0)
		if header == nil {
			head = &heading{row.Line, cells}
			header, err = csvHeader(cells)
		} else {
			rows, err = append(rows, row), row.setCells(header, cells)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, row.Line, err)
		}
	}
}

// A heading is a table's first row, as it is written.
type heading struct {
	line  int
	cells []string
}

// RequireColumn records a fault if r is a row of a table that has a column for none of the fields.
func (r *Record) RequireColumn(fields ...string) {
	if !slices.ContainsFunc(fields, r.Present) {
		r.failHeading("needs one of the columns", fields)
	}
}

// failHeading records a fault in the heading of r's table, if it has one.
func (r *Record) failHeading(fault string, fields []string) {
	if r.err != nil || r.heading == nil {
		return
	}
	list := func(names []string) string {
		return clip.List(lo.Map(names, func(name string, _ int) string { return strconv.Quote(clip.Line(name, 40)) }), 20)
	}
	r.err = fmt.Errorf("%s:%d: the heading row %s %s; its columns are %s", r.File, r.heading.line, fault, list(fields), list(r.heading.cells))
}

// columnName spells a heading such as "Check Files" as a field. Unknown fields are
// ignored, so a column that kept its spelling would be lost without a word.
func columnName(heading string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(heading, "-", " "))), "_")
}

func csvHeader(cells []string) (names []string, err error) {
	for _, cell := range cells {
		name := columnName(cell)
		if name != "" && slices.Contains(names, name) {
			return nil, fmt.Errorf("two columns have the name %q", name)
		}
		names = append(names, name)
	}
	return names, nil
}

func (r *Record) setCells(header, cells []string) (err error) {
	r.fields = map[string]json.RawMessage{}
	for i, cell := range cells {
		switch bare := strings.TrimSpace(cell); {
		case bare == "":
		case i >= len(header) || header[i] == "" && i > 0: // a data frame's index comes first, without a name
			return fmt.Errorf("cell %d stands under no column's name: the first row must have the names, and is %q; a cell that holds the separator needs quotation marks",
				i+1, clip.Line(strings.Join(header, ","), 60))
		case jsonNumber.MatchString(bare):
			r.fields[header[i]] = json.RawMessage(bare)
		default:
			r.fields[header[i]], _ = json.Marshal(cell) // a string always encodes
		}
	}
	r.raw, err = json.Marshal(r.fields)
	for _, name := range header {
		if r.fields[name] == nil { // an empty patch is not a missing column
			r.fields[name] = null
		}
	}
	return err
}

// cellFor returns a cell's value as the type that v wants, since a table has no way to
// mark a hash of digits as a text, or TRUE as none.
func cellFor(v any, value json.RawMessage) json.RawMessage {
	switch v.(type) {
	case *string:
		if value[0] != '"' {
			return json.RawMessage(`"` + string(value) + `"`)
		}
	case *bool:
		if word := strings.ToLower(strings.Trim(string(value), `" `)); word == "true" || word == "false" {
			return json.RawMessage(word)
		}
	}
	return value
}
