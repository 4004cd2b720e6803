package mcp

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func ExampleParseCommand() {
	config, err := ParseCommand(`DEBUG=1 python "my server.py"`)
	fmt.Printf("%s %s %q %v\n", config.Env["DEBUG"], config.Command, config.Args, err)
	// Output: 1 python ["my server.py"] <nil>
}

func TestSplitWords(t *testing.T) {
	for line, want := range map[string][]string{
		` a  "b c"'d' '' `:       {"a", "b cd", ""},
		`a\ b "c\"d" 'e\' $HOME`: {"a b", `c"d`, `e\`, "$HOME"},
		`C:\bin\python.exe x\`:   {`C:\bin\python.exe`, `x\`},
	} {
		if got, err := splitWords(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("splitWords(%s) = %q, %v; want %q", line, got, err, want)
		}
	}
}

func FuzzSplitWords(f *testing.F) {
	for _, word := range []string{"", "a b", `"`, `it's`, `\`, "é\n"} {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) {
		_, _ = splitWords(word)
		word = string([]rune(word))
		if got, err := splitWords("x '" + strings.ReplaceAll(word, "'", `'\''`) + "'"); err != nil || !slices.Equal(got, []string{"x", word}) {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	})
}
