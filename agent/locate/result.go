package locate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

// A Result lists what an issue is likely to be about, the best first. It lists
// nothing for which there is no evidence.
type Result struct {
	Symbols []Hit  `json:"symbols"`
	Files   []File `json:"file_details,omitempty"`
	// Steps holds the model's replies, and Fallbacks counts the unusable ones.
	Steps     []agent.Step `json:"-"`
	Fallbacks int          `json:"fallbacks,omitempty"`
	// Usage sums all requests, for embeddings too.
	Usage provider.Usage `json:"usage,omitzero"`
	// Warnings are for the operator.
	Warnings []string `json:"warnings,omitempty"`
}

// A Hit is a ranked symbol.
type Hit struct {
	Symbol
	// Score is the symbol's share of all suspicion, from 0 to 1. Under [BM25] it
	// is its score as a share of the best.
	Score float64 `json:"score"`
	// Why gives the strongest evidence in words.
	Why []string `json:"why"`
}

// A File is a ranked file. Its score is the sum of those of all that it holds.
type File struct {
	Path  string   `json:"path"`
	Score float64  `json:"score"`
	Why   []string `json:"why"`
}

// resultJSON adds the plain list of paths to a result.
type resultJSON struct {
	Paths []string `json:"files"`
	resultFields
}

// resultFields is a Result without its methods, which would encode it again.
type resultFields Result

// MarshalJSON encodes the result as {"files": [path…], "symbols": [hit…]}, with
// the files' scores and reasons under "file_details". Steps are left out.
func (r Result) MarshalJSON() ([]byte, error) {
	paths := []string{}
	for _, f := range r.Files {
		paths = append(paths, f.Path)
	}
	r.Symbols = append([]Hit{}, r.Symbols...) // none is [], not null
	return json.Marshal(resultJSON{paths, resultFields(r)})
}

// UnmarshalJSON decodes what [Result.MarshalJSON] encodes. Without
// "file_details", the files have only their paths.
func (r *Result) UnmarshalJSON(data []byte) error {
	var j resultJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*r = Result(j.resultFields)
	if j.Files == nil {
		for _, path := range j.Paths {
			r.Files = append(r.Files, File{Path: path})
		}
	}
	return nil
}

// String lists the symbols, a line each with its reasons, and then those of the
// files in which none of them lies.
func (r Result) String() string {
	var b strings.Builder
	for _, hit := range r.Symbols {
		fmt.Fprintf(&b, "%s (%s)\n", hit.Symbol, strings.Join(hit.Why, "; "))
	}
	for _, f := range r.Files {
		if !slices.ContainsFunc(r.Symbols, func(hit Hit) bool { return hit.Path == f.Path }) {
			fmt.Fprintf(&b, "%s (%s)\n", printable(f.Path), strings.Join(f.Why, "; "))
		}
	}
	return b.String()
}

// Suspects returns a short paragraph to add to an agent's first prompt: up to
// eight symbols and five files. It is empty if nothing was found.
func (r Result) Suspects() string {
	short := Result{Symbols: r.Symbols[:min(len(r.Symbols), 8)], Files: r.Files[:min(len(r.Files), 5)]}
	if len(short.Files) == 0 {
		return ""
	}
	return render("suspects", short.String())
}
