package textfile

import "testing"

func TestPlainJSON(t *testing.T) {
	const typed = "{ // why\n\"a\": [\"//,]\",], /* b\n*/ }"
	const want = "{       \n\"a\": [\"//,]\" ]      \n   }"
	if got := string(PlainJSON([]byte(typed))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
