package testlog

import "strings"

// readAuto finds the tests of every runner that this package knows. One command may
// start several, and each reader takes only lines that its own runner frames.
func readAuto(text string) Results {
	text = strings.ToValidUTF8(text, "\uFFFD") // the names must survive in JSON
	results := readExact(text)
	text = escape.ReplaceAllString(text, "")
	lines := strings.Split(text, "\n")
	readGo(results, lines)
	readCargo(results, lines)
	readJest(results, lines)
	readVitest(results, lines)
	readJUnit(results, text)
	return results
}

// noteRepeated is note for a runner that lets two tests have one name. A pass then
// outranks a skip, whatever their order.
func (r Results) noteRepeated(name string, status Status) {
	if status != Skipped || r[name] == "" {
		r.note(name, status)
	}
}
