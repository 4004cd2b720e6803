package docs

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// checkOnly checks a command's syntax, and that the paths, targets, tests and flags which it names exist.
func checkOnly(t *testing.T, m machine, command piece) {
	bash := func(args ...string) {
		if out, err := m.bash(t, t.TempDir(), args...); err != nil {
			t.Errorf("%s: %s", command, out)
		}
	}
	exists := func(ok bool, what string) {
		if !ok {
			t.Errorf("%s: there is no %s", command, what)
		}
	}
	bash("-n", "-c", "--", command.text)
	for _, words := range calls(command.text) {
		for _, w := range words {
			top, _, _ := strings.Cut(w, "/")
			if strings.Contains(w, "/") && top != "" && top != ".venv" && inRoot(top) {
				exists(inRoot(strings.TrimSuffix(w, "/...")), w)
			}
		}
		declaredIn := func(files string) {
			for _, w := range words {
				exists(!strings.HasPrefix(w, "-") || declares(t, files, w) || declares(t, files, w[1:]), "flag "+w)
			}
		}
		switch line := strings.Join(words, " "); {
		case ours(words[0]) || strings.HasPrefix(line, "go run ./examples/"):
			// Flags are read in order, so the help comes only if all are good.
			flags := lo.TakeWhile(words, func(w string) bool { return w != "--" })
			bash(append([]string{"-c", `"$@" --help`, "bash"}, flags...)...)
		case strings.HasPrefix(line, "go run "):
			declaredIn(words[2] + "/*.go")
		case strings.HasPrefix(line, "go test "):
			checkGoTest(t, command.text, words, exists)
		case strings.HasPrefix(line, "make "):
			exists(strings.Contains(read(t, root+"/Makefile"), "\n"+words[1]+":"), "target "+words[1])
		case len(words) > 1 && strings.HasSuffix(words[1], ".py"):
			declaredIn(words[1])
		}
	}
}

func checkGoTest(t *testing.T, command string, words []string, exists func(bool, string)) {
	var files string
	for _, w := range words {
		if strings.HasPrefix(w, "./") {
			files = strings.TrimSuffix(w, "/...") + "/*_test.go"
		}
	}
	tests := sources(t, files)
	for i, w := range words {
		switch w {
		case "-run", "-bench":
			pattern, _, _ := strings.Cut(words[i+1], "/")
			names := regexp.MustCompile(map[string]string{"-run": `Test\w+`, "-bench": `Benchmark\w+`}[w]).FindAllString(tests, -1)
			exists(pattern == "^$" || slices.ContainsFunc(names, regexp.MustCompile(pattern).MatchString), "match for "+w+" "+pattern)
		case "-tags":
			exists(strings.Contains(tests, "//go:build "+words[i+1]), "tag "+words[i+1])
		case "-benchtime", "-count", "-cpu", "-race", "-short", "-timeout", "-v":
		default:
			exists(w[0] != '-' || declares(t, files, w[1:]), "flag "+w)
		}
	}
	for _, variable := range regexp.MustCompile(`AGENTSMITH_\w+`).FindAllString(command, -1) {
		exists(declares(t, files, variable), "reader of "+variable)
	}
}

// sources returns the text of the checkout's files that match a pattern.
func sources(t *testing.T, pattern string) (text string) {
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	testenv.Check(t, err)
	for _, path := range paths {
		text += read(t, path)
	}
	return text
}

// declares reports whether those files have a name as a string, as they do where they declare a flag.
func declares(t *testing.T, pattern, name string) bool {
	return strings.Contains(sources(t, pattern), `"`+name+`"`)
}
