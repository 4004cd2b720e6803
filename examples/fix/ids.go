package main

// This file tells a mistyped run ID from feedback, which would go to the latest run.

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/agentsmith/agentsmith/agent/repo/saved"
)

// savedIDs returns the IDs of the runs in a folder, the latest first.
func savedIDs(runs saved.Dir) (ids []string) {
	entries, _ := os.ReadDir(string(runs)) // a folder that cannot be read has no run to continue
	for _, entry := range slices.Backward(entries) {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok && saved.IsID(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// timestamp matches the date and time with which an ID starts, give or take a digit.
var timestamp = regexp.MustCompile(`\d{7}-\d{5}`)

// resemblesID reports whether an argument was probably meant as a run's ID. A sentence
// was only if it starts with one, as when the quotes enclose the ID too.
func resemblesID(arg string, ids []string) bool {
	const maxTypos, minPart = 3, 6
	words := strings.Fields(strings.ToLower(arg))
	if len(words) == 0 {
		return false
	}
	word, alone := words[0], len(words) == 1
	return saved.IsID(word) || alone && timestamp.MatchString(word) || slices.ContainsFunc(ids, func(id string) bool {
		isPart := alone && len(word) >= minPart && strings.Contains(id, word)
		return isPart || len(word) <= len(id)+maxTypos && levenshtein.ComputeDistance(word, id) <= maxTypos
	})
}

// errNoRun names the IDs that are nearest to an argument that resembles one.
func errNoRun(arg string, ids []string, runs saved.Dir) error {
	words := strings.Fields(arg)
	word := strings.ToLower(words[0])
	if len(words) > 1 && slices.Contains(ids, word) {
		return fmt.Errorf("give the run's ID and the feedback as two arguments: fix --continue %s 'FEEDBACK'", word)
	}
	if len(ids) == 0 {
		return fmt.Errorf("there is no run %s: no runs are saved in %s", words[0], runs)
	}
	distance := map[string]int{}
	for _, id := range ids {
		if !strings.Contains(id, word) {
			distance[id] = levenshtein.ComputeDistance(word, id)
		}
	}
	nearest := slices.SortedStableFunc(slices.Values(ids), func(a, b string) int { return cmp.Compare(distance[a], distance[b]) })
	return fmt.Errorf("there is no run %s. The nearest IDs are: %s\nIf you meant it as feedback, give the run's ID before it",
		words[0], strings.Join(nearest[:min(len(nearest), 3)], ", "))
}
