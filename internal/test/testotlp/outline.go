package testotlp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Span is as much of one in OTLP JSON as places it in its trace.
type Span struct {
	TraceID, SpanID, ParentSpanID, Name string
	Start                               int64 `json:"startTimeUnixNano,string"`
}

// Outlines returns each trace as an indented list of its spans' names, all in the order in
// which they started. It fails unless each trace has one root, from which all its spans descend.
func Outlines(spans []Span) (outlines []string, err error) {
	spans = slices.SortedStableFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	roots, listed := map[string]bool{}, 0
	var list func(parent Span, depth int) string
	list = func(parent Span, depth int) string {
		listed++
		text := strings.Repeat("  ", depth) + parent.Name + "\n"
		for _, span := range spans {
			if span.TraceID == parent.TraceID && span.ParentSpanID == parent.SpanID {
				text += list(span, depth+1)
			}
		}
		return text
	}
	for _, span := range spans {
		if span.ParentSpanID == "" && !roots[span.TraceID] {
			roots[span.TraceID] = true
			outlines = append(outlines, list(span, 0))
		}
	}
	if listed != len(spans) {
		return nil, fmt.Errorf("%d of %d spans do not descend from their trace's root", len(spans)-listed, len(spans))
	}
	return outlines, nil
}
