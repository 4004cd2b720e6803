package mcp

import (
	"encoding/json"
	"errors"
	"strings"

	orderedmap "github.com/pb33f/ordered-map/v2"
)

// An object is a JSON object that keeps the order of its keys. For a schema's
// properties, that is the order of a Python function's parameters.
type object = *orderedmap.OrderedMap[string, json.RawMessage]

// parseObject takes null and no data for an empty object. Its object is never nil.
func parseObject(data json.RawMessage) (object, error) {
	o := orderedmap.New[string, json.RawMessage](orderedmap.WithDisableHTMLEscape[string, json.RawMessage]())
	// The map's own parser is lax and has no limit on depth, so it is reached only
	// through json.Unmarshal, which checks the data first.
	if len(data) > 0 && string(data) != "null" && json.Unmarshal(data, o) != nil {
		return o, errors.New("want a JSON object")
	}
	return o, nil
}

// asObject returns an empty object for any other value.
func asObject(data json.RawMessage) object {
	o, _ := parseObject(data)
	return o
}

func encode(o object) json.RawMessage {
	data, _ := o.MarshalJSON() // each value is JSON already
	return data
}

// repoint mends the references in a schema of which a part has moved.
func repoint(schema json.RawMessage, from, to string) json.RawMessage {
	if from == to || strings.ContainsAny(from, `"\`) { // which a reference would spell otherwise
		return schema
	}
	return json.RawMessage(strings.NewReplacer(`"`+from+`"`, `"`+to+`"`, `"`+from+`/`, `"`+to+`/`).Replace(string(schema)))
}
