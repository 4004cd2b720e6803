package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

// report tells the operator what qualifies a result.
func report(w io.Writer, found locate.Result) {
	for _, warning := range found.Warnings {
		fmt.Fprintln(w, "Warning:", cli.Plain(warning))
	}
	if found.Fallbacks > 0 {
		fmt.Fprintf(w, "%d of the model's %d replies could not be used, and left the order as it was.\n", found.Fallbacks, len(found.Replies))
	}
	if len(found.Files) == 0 {
		fmt.Fprintln(w, "Nothing in the repository matches the issue.")
	}
}

// list prints a result for a reader.
func list(w io.Writer, found locate.Result) error {
	var b strings.Builder
	for i, f := range found.Files {
		if i == 0 {
			b.WriteString("Files\n")
		}
		fmt.Fprintf(&b, "%3d  %.3f  %s\n", i+1, f.Score, f.Path)
	}
	for i, hit := range found.Symbols {
		if i == 0 {
			b.WriteString("\nSymbols\n")
		}
		fmt.Fprintf(&b, "%3d  %.3f  %s\n%12s%s\n", i+1, hit.Score, hit.Symbol, "", strings.Join(hit.Why, "; "))
	}
	_, err := io.WriteString(w, cli.Plain(b.String()))
	return err
}
