// Package related finds the tests that bear on a change, for a project whose whole
// suite is too slow to run after every edit.
package related

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	perFile = 3  // test files for one changed file
	inAll   = 10 // test files, and changed files considered
)

// Tests returns those of the changed files that are tests, and then those of the
// project's files that are the nearest tests to the others. Its grep returns the files
// that hold a text as whole words.
func Tests(changed, files []string, grep func(text string) []string) []string {
	picked := slices.DeleteFunc(slices.Clone(changed), notTest)
	sources := slices.DeleteFunc(slices.Clone(changed), func(file string) bool { return IsTest(file) || language(file) == "" })
	for _, file := range sources[:min(len(sources), inAll)] {
		tests := slices.DeleteFunc(slices.Clone(files), func(test string) bool { return notTest(test) || language(test) != language(file) })
		switch language(file) {
		case "go": // one file stands for its package
			tests = slices.DeleteFunc(tests, func(test string) bool { return path.Dir(test) != path.Dir(file) })
			tests = tests[:min(len(tests), 1)]
		case "py":
			tests = rank(file, tests, grep(module(file)))
		default: // imports are relative, or name the class alone
			tests = rank(file, tests, grep(strings.TrimSuffix(path.Base(file), path.Ext(file))))
		}
		picked = append(picked, slices.DeleteFunc(tests, func(test string) bool { return slices.Contains(picked, test) })...)
	}
	return picked[:min(len(picked), inAll)]
}

// rank returns the few of tests that are nearest to file. Each word that two
// paths share counts by its rarity, and so does being one of importers.
func rank(file string, tests, importers []string) []string {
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
	reward(1, func(test string) bool { return subject(test) == strings.TrimLeft(stem, "_") })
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

// testName matches the name of a file of tests, and captures what it is named after.
var testName = regexp.MustCompile(`^(?:(?:unit)?test_(.*)\.py|(.*)_(?:test\.(?:py|go|rb)|spec\.rb)|(.*)\.(?:test|spec)\.[cm]?[jt]sx?|(\w+?)Tests?\.(?:java|kt|php))$`)

// IsTest reports whether a file has a name by which a runner takes it for tests.
func IsTest(file string) bool {
	dir, name := path.Split(file)
	byFolder := name == "tests.py" && strings.Contains(dir, "test") ||
		language(file) == "rs" && path.Base(dir) == "tests" ||
		language(file) == "js" && slices.Contains([]string{"test", "__tests__"}, path.Base(dir))
	return (byFolder || testName.MatchString(name)) && file != "tests/test_sqlite.py" // Django's settings
}

func notTest(file string) bool { return !IsTest(file) }

// subject returns the name of the module that a file of tests is named after.
func subject(test string) string {
	name := path.Base(test)
	if match := testName.FindStringSubmatch(name); match != nil {
		return strings.Join(match[1:], "") // only one group has matched
	}
	return strings.TrimSuffix(name, path.Ext(name))
}

// language returns the usual suffix of a file's language, or "" if it is no code.
func language(file string) string {
	switch suffix := strings.TrimPrefix(path.Ext(file), "."); suffix {
	case "py", "go", "rs", "rb", "php", "java":
		return suffix
	case "js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts":
		return "js"
	case "kt":
		return "java"
	}
	return ""
}

// module returns the name by which Python would import file.
func module(file string) string {
	file = strings.TrimPrefix(strings.TrimPrefix(file, "src/"), "lib/")
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__"), "/", ".")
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
