package repo

// This file reads the logs of test runners that it does not know beforehand, so
// all that it finds is a hint. A benchmark's grader parses its own runner exactly.

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// failedTest matches the lines in which common runners name a failure.
	failedTest = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`(?:FAILED|ERROR) ([^\s(][^\s\[]*(?:\[.*?\]\S*)?)(?: - .*)?`, // pytest
		`(?:FAIL|ERROR): (\w+ \(.*)`,                                 // unittest
		`_+ (\S+\.py:\w+) _+`,                                        // sympy
		`\s*--- FAIL: (\S+).*`,                                       // go
		`FAIL\s+(\S+ \[\w+ failed\])`,                                // go, when a package does not build
		`test (.+) \.\.\. FAILED`,                                    // cargo
		`\s*not ok \d+ (?:- )?((?:\\#|[^#])*[^#\s])(?: # time=.*)?`,  // TAP, node
		`\s*✖ (.+) \([\d.]+ms\)`,                                     // node
		`\s*● (.+ › .+)|  ● (\S.*)`,                                  // jest
		`\s*FAIL\s+(?:\|\S+\| +)?(?:(\S+ > .+)|(\S+) \[ \S+ \])`,     // vitest
		`(\S+ > .+) FAILED`,                                          // gradle
		`\[ERROR\] (\S+) .*<<< (?:FAILURE|ERROR)!`,                   // maven
		`\[  FAILED  \] (\w\S*\.\S+).*`,                              // googletest
		`rspec (\./\S+) .*`,                                          // rspec
	}, "|") + `)$`)

	// failedPackage matches the line that ends the tests of a Go package in which something failed.
	failedPackage = regexp.MustCompile(`^FAIL\t(\S+)\t`)

	// missingPart matches a log which shows that the environment is at fault.
	missingPart = regexp.MustCompile(`(?m)^\S*python[\d.]*: No module named |module lookup disabled by GOPROXY=off|^(npm (ERR!|error) )Missing script`)

	// trouble matches the line at which the account of a failure begins.
	trouble = regexp.MustCompile(`(?m)^(?:=+ (?:FAILURES|ERRORS) =+|_+ \S+\.py:\w+ _+$|⎯+ Failed |(?:FAIL|ERROR): |Traceback |\s*--- FAIL|panic: |failures:|\s*not ok |\s*● |error(?:\[\w+\])?: |\S+:\d+:\d+: )`)
)

// failuresIn returns the names of the tests that a log says have failed, each once.
func failuresIn(log string) (names []string) {
	unplaced := 0 // where the failures begin whose Go package is still to come
	for line := range strings.SplitSeq(log, "\n") {
		if len(line) > 2000 || strings.TrimSpace(line) == "● Console" {
			continue
		}
		if match := failedTest.FindStringSubmatch(line); match != nil {
			names = append(names, strings.Join(match[1:], "")) // only one group has matched
			if !strings.Contains(line, "--- FAIL: ") {
				unplaced = len(names)
			}
		} else if match := failedPackage.FindStringSubmatch(line); match != nil {
			// Two packages may have tests of one name, and a package may fail outside any test.
			if unplaced == len(names) {
				names = append(names, "TestMain")
			}
			for ; unplaced < len(names); unplaced++ {
				names[unplaced] += " (" + match[1] + ")"
			}
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// never matches nothing.
const never = `$.`

// runnerTotals has the start of each line in which a common runner sums up. What add
// captures in such a line adds to the tests that ran, and what subtract does takes away.
var runnerTotals = []struct{ line, add, subtract string }{
	{`=* ?\d+ \w+.* in [\d.]+ ?s`, `(\d+) (?:passed|failed)`, never},                         // pytest
	{`=* ?tests finished: `, `(\d+) (?:passed|failed|exceptions)`, never},                    // sympy
	{`SUBFAIL`, never, `^SUBFAIL()`},                                                         // which counts these as failed
	{`(?:Ran \d+ test|OK \(|FAILED \()`, `Ran (\d+)`, `(?:skipped|expected failures)=(\d+)`}, // unittest
	{`(?:ok  |FAIL)\t`, `^()\S+\s+\S`, `\[(?:no tests to run|\w+ failed)\]()`},               // go, by package
	{`--- (?:PASS|FAIL): `, `^--- PASS()`, never},                                            // go -v
	{`test result: `, `(\d+) (?:passed|failed)`, never},                                      // cargo
	{`\s*Tests:? +\d`, `(\d+) (?:passed|failed)`, never},                                     // jest, vitest
	{`\s+\d+ (?:passing|failing)`, `(\d+) (?:passing|failing)`, never},                       // mocha
	{`(?:#|ℹ) (?:pass|fail) `, `(?:pass|fail) +(\d+)`, never},                                // TAP, node
	{`(?:\[\w+\] )?Tests run: `, `run: (\d+)`, `Skipped: (\d+)`},                             // maven
	{`\d+ (?:examples?|runs|tests?), `, `^(\d+)`, `(\d+) (?:pending|skip|excluded)`},         // rspec, minitest, ExUnit
	{`\d+% tests passed`, `out of (\d+)`, never},                                             // ctest
}

// totals matches the line in which a runner sums up all of its tests, and captures the words.
var totals = regexp.MustCompile(`(?m)^[=\s]*((?:\d+ \w+.* in [\d.]+ ?s|tests finished: |Ran \d+ test|Tests:? +\d|\d+ passing).*?)[= ]*$`)

// testsRun returns how many tests a log says have passed or failed. It is 0 for
// a runner that is not known, and only good for comparing two logs of one command.
func testsRun(log string) (n int) {
	for _, t := range runnerTotals {
		lines := regexp.MustCompile(`(?m)^`+t.line+`.*$`).FindAllString(log, -1)
		n += sum(regexp.MustCompile(t.add), lines) - sum(regexp.MustCompile(t.subtract), lines)
	}
	return max(n, 0)
}

var (
	// failureTotals matches the lines in which runners count failures, and failureCount each count there.
	failureTotals = regexp.MustCompile(`(?m)^(?:=* ?\d+ \w+.* in [\d.]+ ?s|=* ?tests finished: |FAILED \(|test result: |\s*Tests:? +\d|\s+\d+ failing|(?:#|ℹ) fail |\d+ examples?, ).*$`)
	failureCount  = regexp.MustCompile(`(\d+)(?: (?:fail|error|exception))|(?:fail |[(,] ?failures=|errors=)(\d+)`)

	goPanic = regexp.MustCompile(`(?m)^panic: (?s:.*)^FAIL\t`)

	// loadFailure matches the name under which a runner reports that a file of tests does not load.
	loadFailure = regexp.MustCompile(`^[^:]*\.(?:py|[cm]?[jt]sx?)$|_FailedTest|failed\]$|^Test suite failed to run$`)
)

// testsFailed returns how many failures a log's totals count, or 0 if it has none.
func testsFailed(log string) int { return sum(failureCount, failureTotals.FindAllString(log, -1)) }

// sum adds up the numbers that pattern captures, and 1 for an empty capture.
func sum(pattern *regexp.Regexp, lines []string) (total int) {
	for _, line := range lines {
		for _, m := range pattern.FindAllStringSubmatch(strings.TrimSpace(line), -1) {
			n, err := strconv.Atoi(strings.Join(m[1:], ""))
			if err != nil {
				n = 1
			}
			total += n
		}
	}
	return total
}

var (
	// absence matches how compilers, interpreters and tools say that something is not there.
	absence = regexp.MustCompile(`no such file|not ?found|not exist|enoent|no module named|cannot import name|no matching files|` +
		`(can't|cannot|could not|couldn't|unable to|failed to) (find|open|load|read|resolve|stat|access|locate)|` +
		`is not in std|no required module|no rule to make|missing|exists\(|is_?file\(`)
	pathLike = regexp.MustCompile(`[^\s'"‘’“”` + "`" + `:;,()<>\[\]{}=]+`)
)

// missing returns those of the paths in leftOut that a log says are not there.
func missing(log string, leftOut []string) []string {
	if len(leftOut) == 0 {
		return nil
	}
	files, modules := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(log) {
		if len(line) > 2000 || !absence.MatchString(strings.ToLower(line)) {
			continue
		}
		for _, word := range pathLike.FindAllString(line, -1) {
			// A bare word is prose, unless it is quoted or is a message's subject.
			named := strings.ContainsAny(word, "/.") || strings.Contains(line, word+":") ||
				strings.Contains(line, "'"+word+"'") || strings.Contains(line, `"`+word+`"`)
			if !named {
				continue
			}
			for element := range strings.SplitSeq(strings.TrimRight(word, "."), "/") {
				files[element] = true
			}
			if !strings.Contains(word, "/") { // pkg.local_settings
				modules[word[strings.LastIndex(word, ".")+1:]] = true
			}
		}
	}
	undefined := strings.Contains(log, ": undefined: ")
	noDatabase := strings.Contains(log, "no such table") || strings.Contains(log, "unable to open database")
	found := filter(leftOut, func(name string) bool {
		base, ext := path.Base(name), path.Ext(name)
		stem := strings.TrimSuffix(base, ext)
		switch ext {
		case ".go": // Go names the package, or only what the file would define
			return files[base] || files[path.Base(path.Dir(name))] || undefined
		case ".db", ".sqlite", ".sqlite3": // SQLite names no file
			return files[base] || noDatabase
		case "", ".py", ".pyx", ".js", ".mjs", ".cjs", ".ts", ".json", ".rb", ".rs":
			return files[base] || stem != "" && (modules[stem] || files[stem])
		}
		return files[base]
	})
	// What a compiler wrote beside its sources is needed together, and the log names only the first.
	return filter(leftOut, func(name string) bool {
		return slices.ContainsFunc(found, func(other string) bool {
			siblings := path.Dir(other) == path.Dir(name) && path.Dir(name) != "."
			return other == name || siblings && path.Ext(other) == ".js" && path.Ext(name) == ".js"
		})
	})
}
