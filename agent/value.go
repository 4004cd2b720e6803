package agent

import (
	"bytes"
	"encoding/json"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

// A Value is a JSON value: an answer, or what a tool returned.
// The empty Value is null.
type Value []byte

// Text returns s as a Value. Bytes that are not UTF-8 are replaced.
func Text(s string) Value {
	v, _ := textfile.Marshal(s) // a string always encodes
	return v
}

// String returns the text of a JSON string, and any other value as JSON.
func (v Value) String() string {
	var s string
	if bytes.HasPrefix(v, []byte(`"`)) && json.Unmarshal(v, &s) == nil {
		return s
	}
	return string(v)
}

// Decode stores the value in the variable that into points to.
func (v Value) Decode(into any) error { return json.Unmarshal(v.raw(), into) }

// MarshalJSON returns v itself.
func (v Value) MarshalJSON() ([]byte, error) { return v.raw(), nil }

// UnmarshalJSON sets v to a copy of data.
func (v *Value) UnmarshalJSON(data []byte) error { return (*json.RawMessage)(v).UnmarshalJSON(data) }

// raw returns v as JSON, which has no empty value.
func (v Value) raw() json.RawMessage {
	if len(v) == 0 {
		return json.RawMessage("null")
	}
	return json.RawMessage(v)
}
