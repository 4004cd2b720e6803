package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// An object is a JSON object that keeps the order of its keys.
type object struct {
	keys   []string
	values map[string]json.RawMessage
}

func (o *object) set(key string, value json.RawMessage) {
	if o.values == nil {
		o.values = map[string]json.RawMessage{}
	}
	if o.values[key] == nil {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

// asObject returns an empty object for any other value.
func asObject(data json.RawMessage) (o object) {
	_ = json.Unmarshal(data, &o)
	return o
}

func (o *object) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, _ := dec.Token(); open == nil {
		return nil
	} else if open != json.Delim('{') {
		return errors.New("want a JSON object")
	}
	for dec.More() {
		key, _ := dec.Token() // data is known to be valid
		var value json.RawMessage
		if err := dec.Decode(&value); err != nil {
			return err
		}
		o.set(fmt.Sprint(key), value)
	}
	return nil
}

func (o object) raw() json.RawMessage {
	out := []byte("{")
	for i, key := range o.keys {
		if i > 0 {
			out = append(out, ',')
		}
		name, _ := json.Marshal(key) // a string always encodes
		out = fmt.Appendf(out, "%s:%s", name, o.values[key])
	}
	return append(out, '}')
}
