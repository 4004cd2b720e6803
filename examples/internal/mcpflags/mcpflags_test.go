package mcpflags

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func Example() {
	var flags Flags
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Register(fs)
	_ = fs.Parse([]string{"--mcp-stdio", `DEBUG=1 python "my server.py"`})
	configs, err := flags.configs()
	fmt.Printf("%s %s %q %v\n", configs[0].Env["DEBUG"], configs[0].Command, configs[0].Args, err)
	// Output: 1 python ["my server.py"] <nil>
}

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		` a  "b c"'d' '' `:       {"a", "b cd", ""},
		`a\ b "c\"d" 'e\' $HOME`: {"a b", `c"d`, `e\`, "$HOME"},
		`C:\bin\python.exe x\`:   {`C:\bin\python.exe`, `x\`},
	} {
		if got, err := split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("split(%s) = %q, %v; want %q", line, got, err, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, word := range []string{"", "a b", `"`, `it's`, `\`, "é\n"} {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) {
		_, _ = split(word)
		word = string([]rune(word))
		if got, err := split("x '" + strings.ReplaceAll(word, "'", `'\''`) + "'"); err != nil || !slices.Equal(got, []string{"x", word}) {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	})
}

func TestBadFlags(t *testing.T) {
	for want, args := range map[string][]string{
		"not closed":       {"--mcp-stdio", `python "x`},
		"names no program": {"--mcp-stdio", "A=1"},
		"takes a URL":      {"--mcp-server", "localhost:8000"},
		"exactly one":      {"--mcp-header", "A: b"},
		"absent.json":      {"--mcp-config", "absent.json"},
		"--mcp-timeout":    {"--mcp-timeout", "-1"},
	} {
		var flags Flags
		fs := pflag.NewFlagSet("", pflag.ContinueOnError)
		if flags.Register(fs); fs.Parse(args) != nil {
			t.Fatal(args)
		}
		if _, _, err := flags.Connect(t.Context(), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v; want %q", args, err, want)
		}
	}
}
