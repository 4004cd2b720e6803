package textfile

import (
	"strings"
	"testing"
)

func TestPlainJSON(t *testing.T) {
	const typed = "{ // why\n\"a\": [\"//,]\",], /* b\n*/ }"
	const want = "{       \n\"a\": [\"//,]\" ]      \n   }"
	if got, err := PlainJSON("f", []byte(typed+"// end")); string(got) != want+"      \n" || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for typed, want := range map[string]string{
		"// why\n{\n\"a\" 1}": "f:3: not valid JSON", "{": "f:1: not valid JSON", "\n": "empty", strings.Repeat("[", 4<<20): "limit",
	} {
		if _, err := PlainJSON("f", []byte(typed)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", typed, err, want)
		}
	}
}
