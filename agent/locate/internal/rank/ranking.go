package rank

import (
	"math"
	"slices"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
)

// These weights are set by judgement. The tasks on which the others are fitted
// never change a test or a document, and have no model's opinion.
const (
	suggestedWeight = 2.5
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

	*query
	formula Formula
	meaning map[int]float64
	words   []string // of the issue, the rarest first
}

// Rank scores the graph for an issue. Suggested lists the nodes that a model
// named, the likeliest first.
func (r *Ranker) Rank(f Formula, issue string, suggested []int) *Ranking {
	k := &Ranking{query: r.measure(f, issue, suggested), formula: f}
	if f == Words {
		k.scoreWords()
	} else {
		k.score()
	}
	return k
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

func (k *Ranking) weight(s signal) float64 {
	if k.formula == Words {
		return 1
	}
	return weights[s][k.formula]
}

func (k *Ranking) roleWeight(file int) float64 {
	switch role := k.g.Files[file].Role; {
	case !k.titled[file]:
		return roleWeights[role]
	case role == graph.Prose:
		return titledWeight
	}
	return 0
}

func (k *Ranking) score() {
	sums, evidence := make([]float64, len(k.g.Nodes)), make([]bool, len(k.g.Nodes))
	for s, column := range k.signals {
		weight, counts := k.weight(signal(s)), signal(s) < length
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
			k.Nodes[n] = math.Exp(sum + k.roleWeight(k.g.Nodes[n].File))
			total += k.Nodes[n]
		}
	}
	for n := range k.Nodes {
		if evidence[n] {
			k.Nodes[n] /= total
			k.Files[k.g.Nodes[n].File] += k.Nodes[n]
		}
	}
}

// scoreWords ranks the product by BM25, all else far below it, and a file by its
// best symbol.
func (k *Ranking) scoreWords() {
	k.Nodes, k.Files = make([]float64, len(k.g.Nodes)), make([]float64, len(k.g.Files))
	for n, score := range k.signals[body] {
		if k.Nodes[n] = float64(score); k.notProduct(n) {
			k.Nodes[n] /= 100
		}
	}
	for i, f := range k.g.Files {
		k.Files[i] = slices.Max(k.Nodes[f.Node : f.Node+len(f.Symbols)])
	}
}
