package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// maxBrackets bounds the nesting. hujson recurses without a limit, so a few
// megabytes of brackets would overflow the stack and end the program.
const maxBrackets = 100_000

// PlainJSON blanks the comments and trailing commas that people type into a file
// of settings, and moves nothing else, so that a later error still has its line.
// What it returns is valid JSON. Errors call the file name.
func PlainJSON(name string, data []byte) ([]byte, error) {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		return nil, At(name, 1, fmt.Errorf("more than the limit of %d lists and objects", maxBrackets))
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, At(name, 1, errors.New("not valid JSON: the file is empty"))
	}
	// hujson writes into its argument, and wants a line break after a last comment.
	plain, err := hujson.Standardize(slices.Concat(bytes.TrimRight(data, "\n"), []byte("\n")))
	if err != nil {
		var line int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line) // it gives the place only in words
		return nil, At(name, min(line, Line(data, len(data))), fmt.Errorf("not valid JSON: %w", errors.Unwrap(err)))
	}
	return plain, nil
}

// Marshal is [json.Marshal] without the escapes for HTML, which a model or a person
// would have to read.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}
