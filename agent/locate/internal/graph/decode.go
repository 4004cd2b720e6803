package graph

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode returns a file's text without a byte order mark, or false if it is
// binary. Bytes that are not UTF-8 stay as they are: they match nothing.
func decode(data []byte) (string, bool) {
	if len(data) >= 2 && data[0] >= 0xEF {
		var err error
		if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return "", false
		}
	}
	text := string(data)
	return text, !strings.Contains(text, "\x00")
}
