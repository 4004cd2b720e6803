package custom

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/records"
)

// The values of the field match.
const (
	matchExact   = "exact"
	matchNumber  = "numeric"
	matchPattern = "pattern"
)

// An expectation is the answer that a task wants.
type expectation struct {
	Value, Match string
	Tolerance    string `json:",omitempty"`

	pattern *regexp.Regexp
}

var (
	// decimal bounds the exponent, since the number is held exactly.
	decimal      = regexp.MustCompile(`^[-+]?(\d{1,1000}\.?\d{0,1000}|\.\d{1,1000})([eE][-+]?\d{1,3})?$`)
	thousands    = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	decimalComma = regexp.MustCompile(`^[-+]?\d+(\.\d{3})*,\d+$`)
	// In a table, typed is a number that JSON would not take for one, and rounded is
	// what a spreadsheet leaves of a long one.
	typed   = regexp.MustCompile(`^([-+]?\.\d+|[-+]?(0|[1-9]\d*)\.|\+(0|[1-9]\d*)(\.\d+)?)$`)
	rounded = regexp.MustCompile(`^-?[1-9]\.\d+E\+(1[1-9]|[2-9]\d)$`)
	// dotted is how thousands are written where cells stand between semicolons.
	dotted = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+$`)
	// grouped is a number as spreadsheets show it in other countries. Plain spaces alone may be a list's.
	grouped = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}(([\x{a0}\x{202f}'’]\d{3})+([.,]\d+)?|( \d{3})+,\d+)$`)
	// failedFormula is what a spreadsheet saves for a cell that it could not compute.
	failedFormula = regexp.MustCompile(`^(#N/A|#NAME\?|#(DIV/0|NULL|NUM|REF|SPILL|VALUE)!|Err:\d{3})$`)
)

// text returns a field of any type: a string as its text, and the rest as JSON.
func text(row *records.Record, field string) string {
	var value agent.Value
	row.Decode(field, &value, "a value")
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // which leaves it empty for an absent field
	return tidy(agent.Value(compact.Bytes()).String())
}

// tidy removes the differences that no reader of a text sees.
func tidy(s string) string {
	return norm.NFC.String(strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")))
}

// readExpectation returns nil for a row that expects nothing.
func readExpectation(row *records.Record) *expectation {
	e := &expectation{Value: text(row, "expected"), Match: strings.ToLower(row.Scalar("match")), Tolerance: row.Scalar("tolerance")}
	if e.Value == "" {
		return nil
	}
	var raw agent.Value
	row.Decode("expected", &raw, "a value")
	switch table := row.Separator != 0; {
	case e.Match != "":
	case e.Tolerance != "":
		e.Match = matchNumber
	case table && (thousands.MatchString(e.Value) || decimalComma.MatchString(e.Value)):
		row.Failf("expected", `is %s, which may be a number or a text: write a number without commas, or set "match" to exact`, e.Value)
	case table && grouped.MatchString(e.Value):
		row.Failf("expected", `is %s, which may be a number or a text: write a number without marks for thousands, or set "match" to exact`, e.Value)
	case table && failedFormula.MatchString(e.Value):
		row.Failf("expected", `is %s, a spreadsheet's error: mend the formula, or set "match" to exact`, e.Value)
	case row.Separator == ';' && dotted.MatchString(e.Value):
		row.Failf("expected", `is %s, whose point may mark thousands or a fraction: leave out such a mark, or set "match" to numeric for a fraction`, e.Value)
	case table && rounded.MatchString(e.Value):
		row.Failf("expected", `is %s, which a spreadsheet may have rounded: write all its digits, or give a "tolerance"`, e.Value)
	case raw[0] != '"' && decimal.Match(raw), table && typed.MatchString(e.Value):
		e.Match = matchNumber
	default:
		e.Match = matchExact
	}
	if margin := number(e.Tolerance); e.Tolerance != "" && (margin == nil || margin.Sign() < 0 || e.Match != matchNumber) {
		row.Failf("tolerance", "must be a number that is not negative, for a numeric match")
	}
	switch e.Match {
	case matchExact:
	case matchNumber:
		if !decimal.MatchString(e.Value) {
			row.Failf("expected", "must be a number without commas for a numeric match, found %s", clip.Line(e.Value, 40))
		}
	case matchPattern:
		var err error
		e.pattern, err = regexp.Compile(e.Value)
		if err != nil {
			row.Failf("expected", "is no regular expression: %v", err)
		} else if e.pattern.MatchString("") {
			row.Failf("expected", "is a pattern that an empty answer matches")
		}
	default:
		row.Failf("match", "must be exact, numeric or pattern, found %s", clip.Line(e.Match, 40))
	}
	return e
}

// grade compares an answer on the host, so the expected value never enters a sandbox.
func (e *expectation) grade(answer string) bench.Verdict {
	answer = tidy(answer)
	kind := "wrong_answer"
	var right bool
	switch e.Match {
	case matchPattern:
		right = e.pattern.MatchString(answer)
	case matchExact:
		right = answer == e.Value || sameValue(answer, e.Value)
	case matchNumber:
		if got := number(answer); got == nil {
			kind = "not_a_number"
		} else {
			right = e.near(got)
		}
	}
	if right {
		return bench.Verdict{Status: bench.Resolved, Rules: e.Match}
	}
	if answer == "" {
		kind = kindNoAnswer
	}
	reason := fmt.Sprintf("got %q, want %q", clip.Line(answer, 100), clip.Line(e.Value, 100))
	return bench.Verdict{Status: bench.Failed, Rules: e.Match, Kind: kind, Reason: reason}
}

// sameValue reports whether two texts spell one truth value, list or object.
func sameValue(a, b string) bool {
	if strings.EqualFold(b, "true") || strings.EqualFold(b, "false") {
		return strings.EqualFold(a, b)
	}
	x, y := structure(a), structure(b)
	return x != nil && reflect.DeepEqual(x, y)
}

// structure decodes a list or an object, or returns nil. Its numbers are exact, so 1
// is 1.0 while integers that one float64 would stand for stay apart.
func structure(s string) any {
	if !strings.HasPrefix(s, "[") && !strings.HasPrefix(s, "{") || !json.Valid([]byte(s)) {
		return nil
	}
	dec := json.NewDecoder(strings.NewReader(s))
	dec.UseNumber()
	var v any
	_ = dec.Decode(&v) // it is valid
	return exactNumbers(v)
}

func exactNumbers(v any) any {
	switch v := v.(type) {
	case json.Number:
		if n := number(v.String()); n != nil {
			return json.Number(n.RatString())
		}
	case []any:
		for i := range v {
			v[i] = exactNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = exactNumbers(v[key])
		}
	}
	return v
}

// number returns the number that is all of s, or nil. It does not search a sentence,
// or an answer with several numbers would have several chances.
func number(s string) *big.Rat {
	s = strings.Replace(s, "−", "-", 1)
	if thousands.MatchString(s) {
		s = strings.ReplaceAll(s, ",", "")
	}
	if !decimal.MatchString(s) {
		return nil
	}
	n, _ := new(big.Rat).SetString(s)
	return n
}

// near reports whether got is within the tolerance. Without one it allows for the
// rounding of floating point alone, of which whole numbers have none.
func (e *expectation) near(got *big.Rat) bool {
	want := number(e.Value)
	margin := number(cmp.Or(e.Tolerance, "0"))
	switch {
	case e.Tolerance != "" || got.IsInt() && want.IsInt():
	case want.Sign() == 0:
		margin = big.NewRat(1, 1e12)
	default:
		margin.Abs(margin.Mul(want, big.NewRat(1, 1e12)))
	}
	off := new(big.Rat).Sub(got, want)
	return off.Abs(off).Cmp(margin) <= 0
}
