package locbench

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// A ranking lists paths, and functions as path:Class.method, the best first.
// The gold has the same form.
type ranking struct {
	Files     []string `json:"found_files"`
	Functions []string `json:"found_entities"`
}

func (r ranking) String() string {
	data, _ := json.Marshal(r) // lists of strings always encode
	return string(data)
}

// UnmarshalJSON also reads the JSON of a locate.Result.
func (r *ranking) UnmarshalJSON(data []byte) error {
	var in struct {
		Files         []string
		Symbols       []struct{ Path, Name string }
		FoundFiles    []string `json:"found_files"`
		FoundEntities []string `json:"found_entities"`
	}
	if err := json.Unmarshal(data, &in); err != nil {
		return errors.New(`want an object with "files", a list of paths, and "symbols", a list of objects with "path" and "name"`)
	}
	r.Files, r.Functions = append(in.Files, in.FoundFiles...), in.FoundEntities
	for _, s := range in.Symbols {
		r.Functions = append(r.Functions, s.Path+":"+s.Name)
	}
	return nil
}

// judge scores a solution. One that cannot be read misses at every depth.
func judge(gold ranking, solution string) bench.Verdict {
	if len(gold.Files) == 0 {
		return bench.Verdict{Status: bench.Skipped, Reason: "the fix changes no existing file"}
	}
	var found ranking
	err := json.Unmarshal([]byte(solution), &found)
	v := bench.Verdict{Status: bench.Resolved, Rules: "file@5", Metrics: map[string]float64{}}
	for _, k := range []int{1, 3, 5} {
		v.Metrics[fmt.Sprint("file@", k)] = hit(gold.Files, found.Files, k)
	}
	want := gold.Files
	if len(gold.Functions) > 0 {
		v.Rules, want = "function@10", gold.Functions
		for _, k := range []int{5, 10} {
			v.Metrics[fmt.Sprint("function@", k)] = hit(gold.Functions, found.Functions, k)
		}
	}
	switch {
	case err != nil:
		v.Status, v.Kind, v.Reason = bench.Failed, "no_ranking", "the solution is no ranking: "+err.Error()
	case v.Metrics[v.Rules] == 0:
		v.Status, v.Kind = bench.Failed, "wrong_function"
		v.Reason = clip.Line(fmt.Sprintf("missed at %s: the fix changes %s", v.Rules, strings.Join(want, ", ")), 300)
		if v.Metrics["file@5"] == 0 {
			v.Kind = "wrong_file"
		}
	}
	return v
}

// hit returns 1 if the first k of found hold all of gold, or k of it.
func hit(gold, found []string, k int) float64 {
	gold, found = distinct(gold), distinct(found[:min(len(found), k)])
	found = slices.DeleteFunc(found, func(name string) bool { return !slices.Contains(gold, name) })
	if len(found) >= min(len(gold), k) {
		return 1
	}
	return 0
}

// distinct counts a constructor as its class, as the published figures do, and
// drops repeats.
func distinct(names []string) (kept []string) {
	for _, name := range names {
		kept = append(kept, strings.TrimSuffix(name, ".__init__"))
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}
