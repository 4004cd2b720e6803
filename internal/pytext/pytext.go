// Package pytext spells JSON values and tool calls as Python.
package pytext

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

const keywords = "False None True and as assert async await break class continue def del elif else except " +
	"finally for from global if import in is lambda nonlocal not or pass raise return try while with yield"

// IsName reports whether s can name a Python function or parameter.
func IsName(s string) bool {
	return identifier.MatchString(s) && !slices.Contains(strings.Fields(keywords), s)
}

// Literal returns the Python literal for a JSON value. Text that is not JSON
// becomes a string.
func Literal(value []byte) string {
	if !json.Valid(value) {
		return strconv.Quote(string(value))
	}
	return next(decoder(value))
}

// Call returns the Python spelling of a call whose arguments are a JSON object.
func Call(name string, args []byte) string {
	if len(args) == 0 {
		return name + "()"
	}
	dec := decoder(args)
	if open, _ := dec.Token(); open != json.Delim('{') || !json.Valid(args) {
		return name + "(" + Literal(args) + ")"
	}
	var parts []string
	for dec.More() {
		token, _ := dec.Token()
		if key := fmt.Sprint(token); IsName(key) {
			parts = append(parts, key+"="+next(dec))
		} else {
			parts = append(parts, "**{"+strconv.Quote(key)+": "+next(dec)+"}")
		}
	}
	return name + "(" + strings.Join(parts, ", ") + ")"
}

// decoder keeps numbers as they are written.
func decoder(data []byte) *json.Decoder {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return dec
}

// constants holds Python's names for JSON's true, false and null.
var constants = map[json.Token]string{true: "True", false: "False", nil: "None"}

// next spells the next value of a decoder whose input is known to be valid.
func next(dec *json.Decoder) string {
	token, _ := dec.Token()
	switch v := token.(type) {
	case string:
		return strconv.Quote(v) // Go's escapes are all Python's too
	case json.Number:
		return v.String()
	case json.Delim:
		var parts []string
		for dec.More() {
			part := next(dec)
			if v == '{' {
				part += ": " + next(dec)
			}
			parts = append(parts, part)
		}
		end, _ := dec.Token()
		return fmt.Sprint(v) + strings.Join(parts, ", ") + fmt.Sprint(end)
	}
	return constants[token]
}
