package swebench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/sandbox"
)

const (
	perFile = 3  // test files for one changed file
	inAll   = 10 // test files, and changed files considered
)

// relatedTests returns the test files that have changed since the base commit,
// then those nearest to the other changed files. A repository's whole suite is
// too slow for an agent to run.
func (w *workspace) relatedTests(ctx context.Context) ([]string, error) {
	var err error
	// git returns the names that a command lists, and nothing once one has failed.
	git := func(args ...string) (names []string) {
		if err == nil {
			names, err = w.gitNames(ctx, args)
		}
		return names
	}
	changed := git("diff", "-z", "--name-only", "--diff-filter=d", w.base(), "--", "*.py")
	added := git("ls-files", "-z", "--others", "--exclude-standard", "--", "*.py")
	tests := slices.DeleteFunc(git("ls-files", "-z", "--", "*test*.py"), notTest)
	picked := slices.DeleteFunc(slices.Concat(changed, added), notTest)
	sources := slices.DeleteFunc(changed, isTest)
	for _, file := range sources[:min(len(sources), inAll)] {
		importers := git("grep", "-z", "-l", "-w", "-F", "-e", module(file), "--", "*test*.py")
		isPicked := func(test string) bool { return slices.Contains(picked, test) }
		picked = append(picked, slices.DeleteFunc(rankTests(file, tests, importers), isPicked)...)
	}
	return picked[:min(len(picked), inAll)], err
}

// gitNames returns the names that a git command ends each with NUL.
func (w *workspace) gitNames(ctx context.Context, args []string) ([]string, error) {
	out := clip.Buffer{Head: 4 << 20}
	result, err := w.box.Run(ctx, sandbox.Command{
		Args: append([]string{"git", "-c", "core.fileMode=false"}, args...), Stdout: &out, Timeout: 2 * time.Minute,
	})
	if noMatch := args[0] == "grep" && result.ExitCode == 1; err == nil && result.Status != sandbox.OK && !noMatch {
		err = fmt.Errorf("git %s: %s", args[0], clip.Line(cmp.Or(result.Stderr, result.Error), 200))
	}
	names := strings.Split(string(out.Bytes()), "\x00")
	return names[:len(names)-1], err // the last is empty, or was cut
}

// rankTests returns the few of tests that are nearest to file. Each word that two
// paths share counts by its rarity, and so does being one of importers.
func rankTests(file string, tests, importers []string) []string {
	scores := map[string]float64{}
	reward := func(weight float64, has func(test string) bool) {
		holders := slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return !has(test) })
		for _, test := range holders {
			scores[test] += weight * math.Log(float64(len(tests)+1)/float64(len(holders)))
		}
	}
	name := module(file)
	stem := name[strings.LastIndex(name, ".")+1:]
	for _, word := range words(name) {
		reward(1, func(test string) bool { return slices.Contains(words(test), word) })
	}
	reward(1, func(test string) bool { return path.Base(test) == "test_"+strings.TrimLeft(stem, "_")+".py" })
	reward(1, func(test string) bool { return strings.HasPrefix(test, path.Dir(file)+"/") })
	reward(1, func(test string) bool { return slices.Contains(importers, test) })

	ranked := slices.Clone(tests)
	slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	n := 0 // a test that scores far below the best is not worth its time
	for n < min(len(ranked), perFile) && scores[ranked[n]] > scores[ranked[0]]*2/3 {
		n++
	}
	return ranked[:n]
}

func isTest(file string) bool {
	dir, name := path.Split(file)
	named := strings.HasPrefix(name, "test_") || strings.HasPrefix(name, "unittest_") || strings.HasSuffix(name, "_test.py") ||
		name == "tests.py" && strings.Contains(dir, "test")
	return named && file != "tests/test_sqlite.py" // Django's settings
}

func notTest(file string) bool { return !isTest(file) }

// module returns the name by which file is imported.
func module(file string) string {
	file = strings.TrimPrefix(strings.TrimPrefix(file, "src/"), "lib/")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__"), "/", ".")
}

// words returns the distinct words of a name, in the singular.
func words(name string) []string {
	list := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range list {
		list[i] = strings.TrimSuffix(word, "s")
	}
	slices.Sort(list)
	return slices.Compact(list)
}
