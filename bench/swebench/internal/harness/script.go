package harness

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
	"github.com/agentsmith/agentsmith/internal/shell"
)

// A Script is an evaluation script for bash, as a list of lines. A line that
// opens a here-document includes it, so that a patch is never taken for code.
type Script []string

// These commands do nothing, and bash's trace of them marks the tests in the log.
const (
	startTests = ": '" + testlog.StartMark + "'"
	endTests   = ": '" + testlog.EndMark + "'"
)

var (
	hereDocument = regexp.MustCompile(`(?:^|[^<])<<\s*['"]?([A-Za-z_]\w*)['"]?`)
	checkout     = regexp.MustCompile(`^git checkout ([0-9a-f]{40})\b`)
	testbed      = regexp.MustCompile(`(^|[\s=:'"])/testbed\b`)
	// imageOnly matches the commands that set up an image, and would change the user's machine or fail on it.
	imageOnly = regexp.MustCompile(`^\s*((source|\.) \S*/(activate|conda\.sh)|conda activate|git config --global|export (LANG|LANGUAGE|LC_ALL)=|` +
		`(python3? -m )?pip3? install|python3? setup\.py |.*locale-gen)`)
)

// ParseScript splits the text of a script.
func ParseScript(text string) Script {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		text = strings.ReplaceAll(text, "\r\n", "\n") // saved on Windows
	}
	var script Script
	for lines := strings.Split(text, "\n"); len(lines) > 0; {
		n := 1
		if match := hereDocument.FindStringSubmatch(lines[0]); match != nil {
			n += max(slices.Index(lines, match[1]), 0)
		}
		script, lines = append(script, strings.Join(lines[:n], "\n")), lines[n:]
	}
	return script
}

// Script returns the script that runs the tests in files. With setUp it first
// activates the image's environment and reinstalls the repository, as the harness
// does. It expects the test patch to be in place.
func (r Recipe) Script(files []string, setUp bool) Script {
	var activate, export, install Script
	if setUp {
		activate, install = Script{"source /opt/miniconda3/bin/activate", "conda activate testbed"}, r.Setup
	}
	for _, entry := range r.Env {
		export = append(export, "export "+entry)
	}
	return slices.Concat(Script{"set -o pipefail"}, activate, export, install, Script{startTests, r.Command(files), endTests})
}

// Live returns the script of a SWE-bench-Live row. It expects the test patch to
// be in place.
//
// The commands share one shell, in which none stops the next by failing. They
// start at /testbed, even where the repository is a folder in it.
func Live(rebuild, test, report []string) Script {
	script := slices.Concat(Script{"set -o pipefail", "cd /testbed"}, rebuild, Script{startTests})
	if len(report) == 0 { // a shell of their own, which they may exit
		return slices.Concat(script, Script{"("}, test, Script{")", endTests})
	}
	// The results may be JSON or XML, which no trace must get into.
	return slices.Concat(script, test,
		Script{"{ tests_status=$?; set +x; } 2>/dev/null", "echo; echo '" + testlog.PrintMark + "'"}, report,
		Script{`(exit "$tests_status")`, "echo '" + testlog.EndMark + "'"})
}

// Mined returns the script of a mined row, which is a Live row's with settings by
// which pytest and Go name every test, and run it anew, however they are started.
func Mined(rebuild, test, report []string) Script {
	settings := Script{
		`export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} -rfEpxX --continue-on-collection-errors"`,
		`export GOFLAGS="${GOFLAGS-} -test.v -test.count=1"`, // by these names they reach go test alone
	}
	return slices.Concat(settings, Live(rebuild, slices.Concat([]string{"("}, test, []string{")"}), report))
}

// TestPatch returns the patch that s applies from a here-document, if any.
func (s Script) TestPatch() string {
	for _, line := range s {
		if command, body, ok := strings.Cut(line, "\n"); ok && strings.Contains(command, "git apply") {
			return body[:strings.LastIndex(body, "\n")+1]
		}
	}
	return ""
}

// Commit returns the commit from which s restores test files, if any.
func (s Script) Commit() string {
	for _, line := range s {
		if match := checkout.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return ""
}

// Has reports whether a command of s contains text.
func (s Script) Has(text string) bool { return s.index(text) >= 0 }

func (s Script) index(text string) int {
	return slices.IndexFunc(s, func(line string) bool {
		command, _, _ := strings.Cut(line, "\n")
		return strings.Contains(command, text)
	})
}

// Local adapts s to a checkout at dir, outside its image: it activates no conda
// environment and installs nothing.
func (s Script) Local(dir string) Script {
	var local Script
	for i, line := range s {
		command, _, _ := strings.Cut(line, "\n")
		document := line[len(command):]
		if document == "" && imageOnly.MatchString(command) && !s.isTest(i) {
			command = ":"
		}
		command = strings.Replace(command, Tox, pytest, 1)
		command = testbed.ReplaceAllString(command, "${1}"+strings.ReplaceAll(shell.Quote(dir), "$", "$$"))
		local = append(local, command+document)
	}
	return local
}

// isTest reports whether line i lies between the marks.
func (s Script) isTest(i int) bool { return s[:i].Has(testlog.StartMark) && s[i:].Has(testlog.EndMark) }

// Text returns s as bash runs it: traced, since only the trace shows the marks,
// and noting the exit status of the tests, which the script's own is not.
func (s Script) Text() string {
	if end := s.index(testlog.EndMark); end >= 0 {
		s = slices.Concat(s[:end], Script{"tests_exit=$?", s[end], `echo "` + testlog.ExitMark + `: $tests_exit"`}, s[end+1:])
	}
	return "set -x\n" + strings.Join(s, "\n") + "\n"
}
