package rank

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A frame is a place in a stack trace.
type frame struct {
	path, name string
	line       int
}

// frameForms holds the ways in which frames are printed. A line that lacks the sign
// of a form is spared its pattern.
var frameForms = []struct {
	sign    string
	pattern *regexp.Regexp
}{
	// CPython; IPython and pytest.
	{`File "`, regexp.MustCompile(`File "(?P<path>[^"]+)", line (?P<line>\d+)(?:, in (?P<name>[\w.]+))?`)},
	{".py", regexp.MustCompile(`(?P<path>\S+\.py)(?::(?P<line>\d+)[,:])? in (?P<name>[\w.]+)`)},
	// Go.
	{".go:", regexp.MustCompile(`^\s+(?P<path>\S+\.go):(?P<line>\d+)(?: \+0x|\s*$)`)},
	// Java, perhaps after a module's name.
	{".java:", regexp.MustCompile(`\bat (?:\S*/)?(?P<package>(?:[\w$]+\.)*)[\w$]+\.(?:lambda\$)?(?P<name>[\w<>]+)[\w$]*\((?P<path>[\w$]+\.java):(?P<line>\d+)\)`)},
	// gdb, the sanitizers and Valgrind.
	{"#", regexp.MustCompile(`#\d+ +(?:0x[\da-f]+ in )?(?P<name>[\w:~]+).*? (?P<path>[^\s()]+\.\w+):(?P<line>\d+)(?::\d+)?\s*(?:\(.*\)\s*)?$`)},
	{" 0x", regexp.MustCompile(`\b(?:at|by) 0x[\dA-F]+: (?P<name>[\w:~]+).*\((?P<path>[^\s()]+):(?P<line>\d+)\)`)},
	// glibc's backtrace, which has no file.
	{"+0x", regexp.MustCompile(`\((?P<name>\w+)\+0x[\da-f]+\) ?\[0x`)},
	// A failed assert of C, and a panic of Rust.
	{"Assertion", regexp.MustCompile(`(?P<path>[^\s:]+\.\w+):(?P<line>\d+): .*Assertion`)},
	{"panicked at", regexp.MustCompile(`panicked at (?:'.*', )?(?P<path>\S+\.rs):(?P<line>\d+)`)},
	// V8 and Rust's backtraces; Vitest; Firefox and Safari.
	{"at ", regexp.MustCompile(`^\s*at (?:(?:async |new )?(?P<name>[\w$.#]+)[^(]*\()?` + scriptPlace)},
	{"❯ ", regexp.MustCompile(`❯ (?:(?P<name>[\w$.#]+) )?` + scriptPlace)},
	{"@", regexp.MustCompile(`^\s*(?P<name>[\w$.#]*)[\w$/<*]*@` + scriptPlace)},
}

const scriptPlace = `(?P<path>[^()?]+\.(?:[cm]?[jt]sx?|rs))(?:\?[^\s:]*)?:(?P<line>\d+)`

// rustFunction matches the line of a backtrace that names the function for the next.
var rustFunction = regexp.MustCompile(`^\s*\d+: .*?::(\w+)(?:::(?:h[\da-f]{16}|\{\{closure\}\}))*\s*$`)

// frameIn returns the frame that a line is.
func frameIn(line string) (frame, bool) {
	for _, form := range frameForms {
		if !strings.Contains(line, form.sign) {
			continue
		}
		if m := form.pattern.FindStringSubmatchIndex(line); m != nil {
			group := func(name string) string { return string(form.pattern.ExpandString(nil, "$"+name, line, m)) }
			number, _ := strconv.Atoi(group("line")) // IPython gives none
			name := group("name")
			return frame{strings.ReplaceAll(group("package"), ".", "/") + group("path"), name[strings.LastIndexAny(name, ".:")+1:], number}, true
		}
	}
	return frame{}, false
}

func isFrame(line string) bool {
	_, ok := frameIn(line)
	return ok
}

// frames returns the frames of the issue's stack traces, the innermost first.
func (is *issue) frames() []frame {
	var frames, cause []frame
	previous := ""
	for line := range strings.Lines(is.text) {
		if strings.HasPrefix(strings.TrimSpace(line), "Caused by:") { // Java prints what began it all last
			frames, cause = append(cause, frames...), nil
		}
		if f, ok := frameIn(line); ok {
			if m := rustFunction.FindStringSubmatch(previous); m != nil && f.name == "" {
				f.name = m[1]
			}
			cause = append(cause, f)
		}
		previous = line
	}
	frames = append(cause, frames...)
	if slices.ContainsFunc(frames, func(f frame) bool { return strings.HasSuffix(f.path, ".py") }) { // only Python prints the innermost last
		slices.Reverse(frames)
	}
	return frames
}
