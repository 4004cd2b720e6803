package testlog

import (
	"regexp"
	"slices"
	"strings"
)

// The kinds of dependency.
const (
	Network = "network"
	Module  = "module"
	Program = "program"
)

// A Dependency is something that tests need. A network has no name.
type Dependency struct{ Kind, Name string }

// String says that the dependency is missing.
func (d Dependency) String() string {
	if d.Kind == Network {
		return "the tests need a network"
	}
	return "the tests need the " + d.Kind + " " + d.Name + ", which is not installed"
}

const (
	// raised starts the line that names an exception, as Python or pytest prints it.
	raised      = `^(?:E +)?(?:[\w.]*(?:Error|error|Exception|Timeout)\b)`
	unreachable = `Temporary failure in name resolution|Name or service not known|No address associated with hostname|` +
		`Network is unreachable|No route to host|Connection refused|Connect call failed|Failed to establish a new connection`
)

var (
	module  = regexp.MustCompile(`(?:` + raised + `.*|^\S*python[\d.]*: )No module named '?(\w[\w.]*)`)
	program = regexp.MustCompile(`^\S+: (?:line \d+: )?([\w.+-]+): command not found$`)
	network = regexp.MustCompile(raised + `.*(?:` + unreachable + `)|^curl: \([67]\)|^wget: unable to resolve|^fatal: unable to access 'http`)
	// Where a sandbox has no network of its own, the kernel refuses the socket.
	refusedSocket = regexp.MustCompile(`_socket\.socket\.__init__\(.*\n(?:[ ~^]*\n)?(?:E +)?PermissionError`)
	pipFailed     = regexp.MustCompile(`No matching distribution found`)
	section       = regexp.MustCompile(`^=+ (.+) =+$`)
	tracebacks    = regexp.MustCompile(`(?m)^={70}\n(?:ERROR|FAIL): `)
	mentioned     = regexp.MustCompile(`(?i)` + unreachable + `|\b(?:offline|without (?:a |the |an )?(?:network|internet))`)
)

// Missing returns the dependencies that a script's log says were not found. Of
// that log, tests is the part that the tests printed.
//
// This proves nothing by itself, since a patch can cause or print any such
// message. It takes a run without the patch to tell whose fault it is.
func Missing(log, tests string) (found []Dependency) {
	add := func(kind, name string) {
		if d := (Dependency{kind, name}); !slices.Contains(found, d) {
			found = append(found, d)
		}
	}
	// Before the tests, only a failed download counts: every official script
	// reinstalls its repository there, and does no harm by failing.
	setup, _, _ := strings.Cut(log, tests)
	for line := range strings.Lines(setup) {
		if !strings.Contains(line, "Error") && network.MatchString(line) {
			add(Network, "")
		}
	}
	lines := ofFailures(tests)
	for i, line := range lines {
		const end = 5 // lines within which a message is why the script stopped
		if match := module.FindStringSubmatch(line); match != nil {
			add(Module, match[1])
		} else if match := program.FindStringSubmatch(line); match != nil && i >= len(lines)-end {
			add(Program, match[1])
		} else if network.MatchString(line) || pipFailed.MatchString(line) && i >= len(lines)-end {
			add(Network, "")
		}
	}
	if refusedSocket.MatchString(strings.Join(lines, "\n")) {
		add(Network, "")
	}
	return found
}

// ofFailures returns the lines of output, without bash's trace and without what
// passing tests printed.
func ofFailures(output string) (lines []string) {
	if at := tracebacks.FindStringIndex(output); at != nil {
		output = output[at[0]:]
	} else if at := unittestEnd.FindStringIndex(output); at != nil {
		output = output[at[0]:]
	}
	var passing bool
	for line := range strings.SplitSeq(output, "\n") {
		if match := section.FindStringSubmatch(line); match != nil {
			passing = match[1] == "PASSES" || match[1] == "XFAILURES" || match[1] == "warnings summary"
		}
		if !passing && line != "" && !strings.HasPrefix(line, "+") {
			lines = append(lines, line)
		}
	}
	return lines
}

// IsTask reports whether an issue's text makes d the very thing to fix: it
// quotes the error, or asks for the module.
func (d Dependency) IsTask(issue string) bool {
	name := regexp.QuoteMeta(d.Name)
	switch d.Kind {
	case Module:
		const quote = "[`'\"]*"
		return regexp.MustCompile(`(?i)\b(?:module|package)(?: named| called)? ` + quote + name + `\b|` +
			`\b` + name + quote + ` (?:module|package)\b|\b` + name + `(?:\.py\b|/__init__)`).MatchString(issue)
	case Program:
		return strings.Contains(issue, d.Name+": command not found")
	}
	return mentioned.MatchString(issue)
}
