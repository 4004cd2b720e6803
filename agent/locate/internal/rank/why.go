package rank

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// Why returns up to three reasons for the score of node n.
func (k *Ranking) Why(n int) []string {
	parts := map[string]float64{
		"named by the model":              suggestedWeight * k.suggested[n],
		"its file was named by the model": suggestedWeight * k.suggested[k.g.FileOf(n).Node] / 2,
		"near the issue in meaning":       meaningWeight * k.meaning[n],
	}
	for s := range length {
		part := k.weight(s) * float64(k.signals[s][n])
		if s < namedInTitle {
			part /= 4 // likeness is true of most hits, and so less telling
		}
		parts[cmp.Or(signals[s].reason, signals[fileBest].reason)] += part
	}
	reasons := slices.SortedFunc(maps.Keys(parts), func(a, b string) int {
		return cmp.Or(cmp.Compare(parts[b], parts[a]), strings.Compare(a, b))
	})
	var why []string
	for _, reason := range reasons[:3] {
		if parts[reason] > parts[reasons[0]]/8 {
			why = append(why, k.detail(reason, n))
		}
	}
	return why
}

// WhyFile returns the reasons of the best node in a file.
func (k *Ranking) WhyFile(file int) []string {
	f := k.g.Files[file]
	scores := k.Nodes[f.Node : f.Node+len(f.Symbols)]
	best := slices.Index(scores, slices.Max(scores))
	if best == 0 {
		return k.Why(f.Node)
	}
	return append([]string{"defines " + f.Symbols[best].Name}, k.Why(f.Node+best)...)
}

func (k *Ranking) detail(reason string, n int) string {
	switch reason {
	case sharesWords:
		if words := k.sharedWords(n); len(words) > 0 {
			return "shares words: " + strings.Join(words, ", ")
		}
	case usedBy:
		user, best := 0, 0.0
		for _, e := range k.g.Nodes[n].In {
			if strength := k.seeds[e.Node] * e.Weight(); strength > best && k.g.Nodes[e.Node].Kind != parse.Module {
				user, best = int(e.Node), strength
			}
		}
		if best > 0 {
			return "used by " + k.g.Nodes[user].Name
		}
	}
	return reason
}

// sharedWords returns the three rarest words of the issue that node n holds.
func (k *Ranking) sharedWords(n int) (shared []string) {
	if k.words == nil {
		rarity, seen := map[string]float64{}, map[search.Term]bool{}
		for _, word := range search.Words(k.issue.text) {
			if term := termOf(word); term != 0 && !seen[term] {
				k.words, rarity[word], seen[term] = append(k.words, word), k.matches.Rarity(term), true
			}
		}
		slices.SortStableFunc(k.words, func(a, b string) int { return cmp.Compare(rarity[b], rarity[a]) })
	}
	for _, word := range k.words {
		if len(shared) < 3 && k.g.Nodes[n].Words.Count(termOf(word)) > 0 {
			shared = append(shared, word)
		}
	}
	return shared
}
