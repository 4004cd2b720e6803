package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// List is the one field of a row that is a list of texts, in a list of such.
const List = "[]"

// tableHeader matches the start of a table, which no JSON file of rows has.
var tableHeader = regexp.MustCompile(`^"?\w[\w ]*"?[,;\t]`)

// A scanner reads JSON values in sequence and knows their lines.
type scanner struct {
	name    string
	data    []byte
	dec     *json.Decoder
	counted int // the offset that line refers to
	line    int
}

func newScanner(name string, data []byte, line int) *scanner {
	return &scanner{name: name, data: data, dec: json.NewDecoder(bytes.NewReader(data)), line: line}
}

// parseJSON reads any sequence of objects and lists of objects.
func parseJSON(name string, data []byte) ([]*Record, error) {
	data, err := textfile.Decode(name, data)
	if err != nil {
		return nil, err
	}
	// Joining files leaves their byte order marks at the starts of lines.
	s := newScanner(name, finite(bytes.ReplaceAll(data, []byte("\n\uFEFF"), []byte("\n"))), 1)
	var rows []*Record
	for depth := 0; ; { // 1 inside a list
		switch next := s.peek(); {
		case next == "" && depth == 0:
			return rows, nil
		case next == "[" && depth == 0, next == "]" && depth == 1:
			if _, err := s.dec.Token(); err != nil {
				return nil, s.fail(err)
			}
			depth = 1 - depth
		case len(rows) == maxRows:
			return nil, fmt.Errorf("%s: %w", name, errRows)
		default:
			row, err := s.record()
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
}

// finite respells, in place, the Infinity that Python writes into JSON, as in
// MBPP+. The number that it becomes is valid, and infinite again to Python.
func finite(data []byte) []byte {
	if !bytes.Contains(data, []byte("Infinity")) {
		return data
	}
	quoted := false
	for i := 0; i < len(data); i++ {
		switch {
		case data[i] == '\\':
			i++
		case data[i] == '"':
			quoted = !quoted
		case !quoted && bytes.HasPrefix(data[i:], []byte("Infinity")):
			copy(data[i:], "1e999999")
		}
	}
	return data
}

// peek moves line to the next value and returns its first byte.
func (s *scanner) peek() string {
	rest := bytes.TrimLeft(s.data[max(s.counted, int(s.dec.InputOffset())):], " \t\n,:")
	at := len(s.data) - len(rest)
	s.line += bytes.Count(s.data[s.counted:at], []byte("\n"))
	s.counted = at
	return string(rest[:min(len(rest), 1)])
}

// record reads the next value, which must be an object or a list of texts.
func (s *scanner) record() (*Record, error) {
	row := &Record{File: s.name, Line: s.line}
	if err := s.dec.Decode(&row.raw); err != nil {
		return nil, s.fail(err)
	}
	if row.raw[0] == '[' && json.Unmarshal(row.raw, new([]string)) == nil {
		row.fields = map[string]json.RawMessage{List: row.raw}
		return row, nil
	}
	if row.raw[0] != '{' || json.Unmarshal(row.raw, &row.fields) != nil {
		return nil, fmt.Errorf("%s:%d: want a JSON object, found %s", s.name, s.line, describe(row.raw))
	}
	return row, nil
}

// fail words err, which the decoder gave for the value at the current line.
func (s *scanner) fail(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s:%d: the file ends in the middle of a JSON value", s.name, s.line)
	}
	line, rest := s.line, s.data[s.counted:]
	// Only a decoder that starts at the value gives an offset to rely on.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.NewDecoder(bytes.NewReader(rest)).Decode(new(json.RawMessage))); ok {
		at := max(syntax.Offset-1, 0)
		line += bytes.Count(rest[:at], []byte("\n"))
		err = textfile.Stray(rest[at:], 1, 1, err)
	}
	if tableHeader.Match(s.data) { // Excel saves a table with tabs as .txt
		err = errors.New("a table is read only from a file whose name ends in .csv or .tsv")
	}
	return fmt.Errorf("%s:%d: not valid JSON: %w", s.name, line, err)
}

// Keyed splits a record that holds rows under their ids, as in
// {"id": {...}, ...}. A row that lacks the field idField gets its key there.
func (r *Record) Keyed(idField string) ([]*Record, error) {
	s := newScanner(r.File, r.raw, r.Line)
	if _, err := s.dec.Token(); err != nil {
		return nil, s.fail(err)
	}
	var rows []*Record
	for s.dec.More() {
		key, err := s.dec.Token()
		if err != nil {
			return nil, s.fail(err)
		}
		s.peek()
		row, err := s.record()
		if err != nil {
			return nil, err
		}
		if !row.Has(idField) {
			row.fields[idField], _ = json.Marshal(key) // a string always encodes
		}
		rows = append(rows, row)
	}
	return rows, nil
}
