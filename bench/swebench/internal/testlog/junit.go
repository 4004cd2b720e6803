package testlog

import (
	"cmp"
	"encoding/xml"
	"regexp"
	"strings"
)

var junitStart = regexp.MustCompile(`<testsuites?[\s>]`)

// readJUnit reads each report in JUnit's XML that text holds, and names each test
// CLASS::TEST. Of a report that is cut short, the whole tests count.
func readJUnit(results Results, text string) {
	// Runners copy what tests print, with characters that XML forbids.
	text = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r == 0xfffe || r == 0xffff {
			return -1
		}
		return r
	}, text)
	for {
		at := junitStart.FindStringIndex(text)
		if at == nil {
			return
		}
		decoder := xml.NewDecoder(strings.NewReader(text[at[0]:]))
		decoder.Strict = false
		readReport(results, decoder)
		text = text[at[0]+max(int(decoder.InputOffset()), 1):]
	}
}

// A junitCase is a testcase element. Surefire's flakyFailure, which ends in a pass, is none of these.
type junitCase struct {
	Class   string    `xml:"classname,attr"`
	Name    string    `xml:"name,attr"`
	Status  string    `xml:"status,attr"` // GoogleTest's and CTest's
	Failure *struct{} `xml:"failure"`
	Error   *struct{} `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
}

func (c junitCase) status() Status {
	switch {
	case c.Failure != nil || c.Status == "fail":
		return Failed
	case c.Error != nil:
		return Errored
	case c.Skipped != nil || c.Status == "notrun" || c.Status == "disabled":
		return Skipped
	}
	return Passed
}

// readReport reads up to the end of the element that the decoder starts at.
func readReport(results Results, decoder *xml.Decoder) {
	const deepest = 100
	suites := []string{""} // the name of the nearest suite, for each open element
	for len(suites) < deepest {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		suite := suites[len(suites)-1]
		switch element := token.(type) {
		case xml.StartElement:
			if element.Name.Local != "testcase" {
				suites = append(suites, cmp.Or(suiteName(element), suite))
				continue
			}
			var c junitCase
			if decoder.DecodeElement(&c, &element) != nil {
				return
			}
			results.noteRepeated(cmp.Or(c.Class, suite)+"::"+c.Name, c.status())
		case xml.EndElement:
			suites = suites[:len(suites)-1]
			if len(suites) <= 1 {
				return
			}
		}
	}
}

func suiteName(element xml.StartElement) string {
	for _, attr := range element.Attr {
		if element.Name.Local == "testsuite" && attr.Name.Local == "name" {
			return attr.Value
		}
	}
	return ""
}
