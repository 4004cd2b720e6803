package rank

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// These weights are set by judgement. The tasks on which the others are fitted
// never change a test or a document, and have no model's opinion.
const (
	suggestedWeight = 3
	meaningWeight   = 0.8 // for each standard deviation above the mean
	// titledWeight stands in for the signals that only code has, in a document
	// or a configuration file that the title names.
	titledWeight = 10
)

var roleWeights = [...]float64{graph.Aside: -3, graph.Prose: -1.5, graph.Test: -3}

// A Ranking holds a score for each node and file of a graph, which is zero
// where there is no evidence.
type Ranking struct {
	Nodes, Files []float64
	// Signals holds each signal of each node.
	Signals [][]float32

	*Ranker
	formula   Formula
	weights   []float64 // see Reweigh
	issue     *issue
	terms     issueTerms
	suggested map[int]float64 // how strongly a model suggests a node
	meaning   map[int]float64 // how far a node's embedding is above the mean in likeness
	titled    map[int]bool    // the files that the title names
	matches   *search.Matches // of the issue in all bodies
	seeds     []float64       // from where suspicion spread along the edges
	words     []string        // of the issue, the rarest first
}

// Rank scores the graph for an issue. Suggested lists the nodes that a model
// named, the likeliest first.
func (r *Ranker) Rank(f Formula, issue string, suggested []int) *Ranking {
	k := &Ranking{Ranker: r, formula: f, issue: readIssue(issue), suggested: map[int]float64{}, titled: map[int]bool{}}
	k.Signals = slices.Clone(r.prior) // all rankings share the priors' columns, and none writes to them
	k.terms = k.issue.terms()
	for i, n := range suggested {
		k.suggested[n] = max(k.suggested[n], 1/math.Sqrt(1+float64(i)/2))
	}
	for s := range branches {
		k.Signals[s] = make([]float32, len(r.g.Nodes))
	}
	// Each step measures the signals from its first on, and may read those of earlier steps.
	for _, step := range []struct {
		first   signal
		measure func()
	}{
		{body, k.bodyWords}, {bodyTitle, k.symbolWords}, {fileBest, k.fileWords},
		{namedInTitle, k.names}, {pathNamed, k.namedPaths}, {inTraceback, k.traceback}, {message, k.quotes},
		{usedByNamed, k.followNames}, {belowMatch, k.followMatches}, {importedByTest, k.followTests},
	} {
		if f.uses(step.first) {
			step.measure()
		}
	}
	if f == Words {
		k.scoreWords()
	} else {
		k.score()
	}
	return k
}

// Best returns the n best nodes that are definitions.
func (k *Ranking) Best(n int) []int {
	scores := slices.Clone(k.Nodes)
	for _, f := range k.g.Files {
		scores[f.Node] = 0
	}
	return search.Top(scores, n)
}

// AddMeaning ranks anew, given how similar some nodes are to the issue. Models
// differ in the range of their similarities, so only the spread counts.
func (k *Ranking) AddMeaning(nodes []int, similarity []float64) {
	var mean, variance float64
	for _, s := range similarity {
		mean += s / float64(len(nodes))
	}
	for _, s := range similarity {
		variance += (s - mean) * (s - mean) / float64(len(nodes))
	}
	k.meaning = map[int]float64{}
	for i, n := range nodes {
		if variance > 1e-12 && similarity[i] > mean {
			k.meaning[n] = min((similarity[i]-mean)/math.Sqrt(variance), 5)
		}
	}
	k.score()
}

// weight returns what s counts for. Words has no fitted weights, since it measures one signal.
func (k *Ranking) weight(s signal) float64 {
	if k.formula == Words {
		return 1
	}
	if k.weights != nil {
		return k.weights[s]
	}
	return signals[s].fitted[k.formula]
}

// Reweigh ranks anew with a weight for each signal, in place of the fitted ones.
func (k *Ranking) Reweigh(weights []float64) {
	k.weights = weights
	k.score()
}

// roleWeight holds back what is not the product, unless the title names its file.
func (k *Ranking) roleWeight(n *graph.Node) float64 {
	switch role := n.Role; {
	case !k.titled[n.File] || n.Test:
		return roleWeights[role]
	case role == graph.Prose:
		return titledWeight
	}
	return 0
}

// score weighs the signals. A node needs some sign from the issue or the model to
// get a share: what it is like in itself is no evidence.
func (k *Ranking) score() {
	sums, evidence := make([]float64, len(k.g.Nodes)), make([]bool, len(k.g.Nodes))
	for s, column := range k.Signals {
		weight, counts := k.weight(signal(s)), signal(s) < branches && signal(s) != besideMatch
		for n := 0; n < len(column) && weight != 0; n++ {
			if column[n] != 0 {
				sums[n] += weight * float64(column[n])
				evidence[n] = evidence[n] || counts
			}
		}
	}
	for n, strength := range k.suggested {
		from, to := n, n+1
		if f := k.g.FileOf(n); f.Node == n { // a whole file
			to, strength = n+len(f.Symbols), strength/2
		}
		for i := from; i < to; i++ {
			sums[i], evidence[i] = sums[i]+suggestedWeight*strength, true
		}
	}
	for n, deviations := range k.meaning {
		sums[n] += meaningWeight * deviations
	}
	k.Nodes, k.Files = make([]float64, len(sums)), make([]float64, len(k.g.Files))
	total := 0.0
	for n, sum := range sums {
		if evidence[n] {
			k.Nodes[n] = math.Exp(sum + k.roleWeight(&k.g.Nodes[n]))
			total += k.Nodes[n]
		}
	}
	for n := range k.Nodes {
		k.Nodes[n] /= cmp.Or(total, 1) // without any evidence, all are zero
		k.Files[k.g.Nodes[n].File] += k.Nodes[n]
	}
}

// scoreWords ranks the product by BM25, all else far below it, and a file by its
// best symbol.
func (k *Ranking) scoreWords() {
	k.Nodes, k.Files = make([]float64, len(k.g.Nodes)), make([]float64, len(k.g.Files))
	for n, score := range k.Signals[body] {
		k.Nodes[n] = float64(score)
		if k.notProduct(n) {
			k.Nodes[n] /= 100
		}
	}
	for i, f := range k.g.Files {
		k.Files[i] = slices.Max(k.Nodes[f.Node : f.Node+len(f.Symbols)])
	}
}

// raise lifts a signal of a node to at least value.
func (k *Ranking) raise(s signal, node int, value float64) {
	k.Signals[s][node] = max(k.Signals[s][node], float32(value))
}

// raiseFile does so for all nodes of a file, which must be raised no other way.
func (k *Ranking) raiseFile(s signal, file int, value float64) {
	f := &k.g.Files[file]
	if column := k.Signals[s][f.Node : f.Node+len(f.Symbols)]; float32(value) > column[0] {
		for i := range column {
			column[i] = float32(value)
		}
	}
}

// raiseFiles gives every node the highest value that from has in its file.
func (k *Ranking) raiseFiles(s, from signal) {
	for n, value := range k.Signals[from] {
		if value > 0 {
			k.raiseFile(s, k.g.Nodes[n].File, float64(value))
		}
	}
}

// relative scales scores, in place, so that the best of those in the product is
// 1. Others that are better still stay below 2.
func relative(scores []float64, inProduct func(i int) bool) []float64 {
	var top, topOfAll float64
	for i, score := range scores {
		topOfAll = max(topOfAll, score)
		if score > top && inProduct(i) {
			top = score
		}
	}
	top = cmp.Or(top, topOfAll)
	for i, score := range scores {
		if score > top {
			scores[i] = 2 - top/score
		} else if score > 0 {
			scores[i] = score / top
		}
	}
	return scores
}

// squash maps any amount of evidence below 1, and makes the first count most.
func squash(x float64) float64 { return math.Tanh(math.Sqrt(x)) }

// Why returns up to three reasons for the score of node n.
func (k *Ranking) Why(n int) []string {
	parts := map[string]float64{
		"named by the model":              suggestedWeight * k.suggested[n],
		"its file was named by the model": suggestedWeight * k.suggested[k.g.FileOf(n).Node] / 2,
		"near the issue in meaning":       meaningWeight * k.meaning[n],
	}
	for s := range branches {
		part := k.weight(s) * float64(k.Signals[s][n])
		switch {
		case s < namedInTitle || s >= belowMatch:
			part /= 4 // likeness and nearness are true of most hits, and so less telling
		case s <= namedInCode && k.formula.uses(s):
			part = float64(k.Signals[s][n]) // the words have most of a name's weight, and it is the plainer reason
		}
		parts[signals[s].reason] += part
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

// detail makes a reason specific to node n, where that is possible.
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
		for word := range search.Words(k.issue.text) {
			if term := search.WholeTerm(word); term != 0 && !seen[term] {
				k.words, rarity[word], seen[term] = append(k.words, word), k.matches.Rarity(term), true
			}
		}
		slices.SortStableFunc(k.words, func(a, b string) int { return cmp.Compare(rarity[b], rarity[a]) })
	}
	for _, word := range k.words {
		if len(shared) < 3 && k.g.Nodes[n].Words.Count(search.WholeTerm(word)) > 0 {
			shared = append(shared, word)
		}
	}
	return shared
}
