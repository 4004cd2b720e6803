package records

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// A Record is one row. Its getters return zero values for a field that is
// absent, null or wrong; [Record.Err] then reports the first fault.
type Record struct {
	File string
	Line int
	// Separator stands between the cells of a table. It is zero for JSON.
	Separator rune

	raw     json.RawMessage
	fields  map[string]json.RawMessage
	heading *heading // nil unless the row is a table's
	err     error
}

// Err returns the first fault found in r, naming the file, line and field.
func (r *Record) Err() error { return r.err }

// MarshalJSON returns the row as it was read.
func (r *Record) MarshalJSON() ([]byte, error) { return r.raw, nil }

// Failf records a fault in a field.
func (r *Record) Failf(field, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: field %q %s", r.File, r.Line, field, fmt.Sprintf(format, args...))
	}
}

// value returns nil for a field that is absent.
func (r *Record) value(field string) json.RawMessage {
	if r.Separator != 0 {
		field = strings.ToLower(field) // as a table's names are, FAIL_TO_PASS included
	}
	return r.fields[field]
}

// Has reports whether the field is present and not null.
func (r *Record) Has(field string) bool {
	return r.Present(field) && string(r.value(field)) != "null"
}

// Present reports whether the field is present, even if it is null.
func (r *Record) Present(field string) bool { return r.value(field) != nil }

// Require records a fault for the first field that is absent, null or blank.
// Columns that a table lacks are a fault of its heading row.
func (r *Record) Require(fields ...string) {
	if r.heading != nil {
		if absent := slices.DeleteFunc(slices.Clone(fields), r.Present); len(absent) > 0 {
			r.failHeading(lo.Ternary(len(absent) == 1, "lacks the column", "lacks the columns"), absent)
		}
	}
	for _, field := range fields {
		var text string
		if !r.Has(field) {
			r.Failf(field, "is missing")
		} else if json.Unmarshal(r.value(field), &text) == nil && strings.TrimSpace(text) == "" {
			r.Failf(field, "is empty")
		}
	}
}

// Decode stores the field in v. If that fails, the fault says that the field
// must be want, as in "a string".
func (r *Record) Decode(field string, v any, want string) {
	value := r.value(field)
	if r.Separator != 0 && r.Has(field) {
		value = cellFor(v, value)
	}
	if r.Has(field) && json.Unmarshal(value, v) != nil {
		r.Failf(field, "must be %s, found %s", want, describe(value))
	}
}

// String returns a text field.
func (r *Record) String(field string) (s string) {
	r.Decode(field, &s, "a string")
	return s
}

// Scalar returns a field that may be a string or a number, as it is written.
func (r *Record) Scalar(field string) (s string) {
	if value := r.value(field); len(value) > 0 && (value[0] == '-' || '0' <= value[0] && value[0] <= '9') {
		return string(value)
	}
	r.Decode(field, &s, "a string or a number")
	return strings.TrimSpace(s)
}

// ID returns a required id, which may be a string or a number.
func (r *Record) ID(field string) string {
	r.Require(field)
	id := r.Scalar(field)
	if whole, ok := strings.CutSuffix(id, ".0"); ok && strings.Trim(whole, "0123456789") == "" {
		return whole // as data frames write integers
	}
	return id
}

// Strings returns a list of strings, which may also be JSON inside a string.
func (r *Record) Strings(field string) (list []string) {
	var inner string
	if json.Unmarshal(r.value(field), &inner) == nil && (inner == "" || json.Unmarshal([]byte(inner), &list) == nil) {
		return list
	}
	r.Decode(field, &list, "a list of strings")
	return list
}

func describe(value json.RawMessage) string { return clip.Line(string(value), 40) }
