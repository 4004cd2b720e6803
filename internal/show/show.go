// Package show writes text for people. A model and its code can write escape
// sequences that drive a terminal, and nothing here lets them through to one.
package show

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/agentsmith/agentsmith/provider"
)

// Plain returns text without the control characters that could drive a terminal
// or reorder what it shows.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			return '\uFFFD'
		}
		return r
	}, text)
}

// Line prints a formatted message on w as [Plain] text, and ends the line.
func Line(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Plain(fmt.Sprintf(format, args...)))
}

// Row is [Line] after a name, which is padded so that rows form two columns.
func Row(w io.Writer, name, format string, args ...any) {
	Line(w, "%-9s %s", name, fmt.Sprintf(format, args...))
}

// Write gives a terminal text as [Plain], and anything else every byte of it, as
// a patch in a pipe needs.
func Write(w io.Writer, text string) error {
	if IsTerminal(w) {
		text = Plain(text)
	}
	_, err := io.WriteString(w, text)
	return err
}

// IsTerminal reports whether stream is an [os.File] that is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Spent words the tokens, time and cost of a step or a run.
func Spent(u provider.Usage, took time.Duration) string {
	about := ""
	if u.Estimated {
		about = "about "
	}
	return fmt.Sprintf("%s%d tokens in, %d out, %.1f s, %s", about, u.Input, u.Output, took.Seconds(), Bill(u))
}

// Total words the cost, steps and tokens of a whole repair, as its pull request states them.
func Total(u provider.Usage, steps int) string {
	return fmt.Sprintf("%s: %d steps, %d tokens in and %d out", Bill(u), steps, u.Input, u.Output)
}

// Bill is [Cost] with the source of its prices.
func Bill(u provider.Usage) string {
	if u.Local() || u.Dollars == nil || u.PricedBy == "" {
		return Cost(u)
	}
	return Cost(u) + " (" + u.PricedBy + ")"
}

// Dollars words a sum in cents, or more finely if it would pass for nothing.
func Dollars(d float64) string {
	if d > 0 && d < 0.01 {
		return fmt.Sprintf("$%.4f", d)
	}
	return fmt.Sprintf("$%.2f", d)
}

// Cost words the dollars of u. An unknown cost is never shown as zero.
func Cost(u provider.Usage) string {
	switch {
	case u.Local():
		return "local"
	case u.Dollars == nil:
		return "cost unknown"
	}
	return fmt.Sprintf("$%.4f", *u.Dollars)
}
