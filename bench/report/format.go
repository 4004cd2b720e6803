package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// absent stands for a figure that does not exist, unlike one that is unknown.
const absent = "–"

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// points writes a difference of rates in percentage points.
func points(difference float64) string {
	if math.Abs(difference) < 0.0005 {
		return "0.0"
	}
	return fmt.Sprintf("%+.1f", 100*difference)
}

// figure writes v with three significant digits, and no fewer than its whole
// part has.
func figure(v float64) string {
	if v == 0 {
		return "0"
	}
	decimals := 2 - int(math.Floor(math.Log10(math.Abs(v))))
	if decimals <= 0 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v, 'f', decimals, 64), "0"), ".")
}

// compact writes a large count with k or M.
func compact(v float64) string {
	switch {
	case v >= 999_500:
		return figure(v/1e6) + "M"
	case v >= 999.5:
		return figure(v/1e3) + "k"
	}
	return figure(v)
}

// dollars writes cents, unless they would leave fewer than two digits of an amount.
func dollars(v float64) string {
	if v == 0 || v >= 0.09995 {
		return fmt.Sprintf("$%.2f", v)
	}
	return "$" + figure(v)
}

// estimated returns the mark for a figure that rests on guessed token counts.
func estimated(u provider.Usage) string { return when(u.Estimated, "≈") }

func seconds(s float64) string {
	switch {
	case s < 1:
		return figure(s*1000) + " ms"
	case s < 120:
		return figure(s) + " s"
	case s < 7200:
		return figure(s/60) + " min"
	}
	return figure(s/3600) + " h"
}

func pValue(p float64) string {
	if p < 0.0001 {
		return "<0.0001"
	}
	return strconv.FormatFloat(p, 'g', 3, 64)
}

// pStatement writes "p = 0.03" or "p < 0.0001".
func pStatement(p float64) string { return strings.Replace("p = "+pValue(p), "= <", "< ", 1) }

func date(t time.Time) string { return when(!t.IsZero(), t.UTC().Format(time.DateOnly)) }

func nonEmpty(parts ...string) []string { return lo.Compact(parts) }

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(nonEmpty(parts...), separator)
}

// when returns text if it applies, and else nothing for [join] to join.
func when(applies bool, text string) string {
	if !applies {
		return ""
	}
	return text
}

func labelled(text, label string) string { return text + when(label != "", " ["+label+"]") }

// breakdown counts items by name, as "logic 3, timeout 1".
func breakdown[T any](items []T, name func(T) string) string {
	counts := countNames(items, name)
	parts := mapped(commonest(counts), func(name string) string { return fmt.Sprint(name, " ", counts[name]) })
	return cmp.Or(clip.List(parts, 8), absent)
}

// plain puts text on one line, without characters that steer a terminal or
// reorder what is around them.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
