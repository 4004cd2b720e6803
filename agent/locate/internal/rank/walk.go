package rank

import (
	"math"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// followNames spreads suspicion from what the issue names: a report names the
// function that was called, and the fault often lies below it.
func (k *Ranking) followNames() {
	k.seeds = make([]float64, len(k.g.Nodes))
	for _, n := range k.own {
		node := &k.g.Nodes[n]
		k.seeds[n] = max(k.mentioned(n), k.suggested[n], float64(k.Signals[inTraceback][n]), float64(k.Signals[message][n]))
		if name := node.Short(); name == "__init__" || name == "__new__" || name == "constructor" {
			k.seeds[n] = max(k.seeds[n], k.mentioned(node.Parent))
		}
		if node.Kind == parse.Class && k.seeds[n] > 0 {
			for i, base := range k.g.Ancestors(n)[1:] {
				k.raise(inherited, base, k.seeds[n]/math.Sqrt(float64(1+i)))
			}
		}
	}
	used := k.spread(k.seeds)
	below := k.spread(used)
	for _, n := range k.own {
		k.raise(inherited, n, float64(k.Signals[inherited][k.classOf(n)]))
		k.raise(usedByNamed, n, squash(2*used[n]))
		k.raise(belowNamed, n, squash(2*below[n]))
	}
	k.raiseFiles(fileUsedByNamed, usedByNamed)
}

// followMatches spreads it from a first guess, made of the plainest signals.
func (k *Ranking) followMatches() {
	k.seeds = k.firstGuess()
	below := k.spread(k.spread(k.seeds))
	served, inFile, inDir := make([]float64, len(k.g.Files)), make([]float64, len(k.g.Files)), make([]float64, len(k.g.Files))
	for _, n := range k.own {
		if below[n] > 0 {
			k.raise(belowMatch, n, math.Log1p(2000*below[n])/6)
		}
		if node := &k.g.Nodes[n]; k.seeds[n] > 0 {
			inFile[node.File] += k.seeds[n]
			inDir[k.dirs[node.File]] += k.seeds[n]
			for _, e := range node.Out {
				if file := k.g.Nodes[e.Node].File; file != node.File {
					served[file] += k.seeds[n] * k.conductance(node, e)
				}
			}
		}
	}
	for file, value := range served {
		k.raiseFile(fileUsedByMatch, file, math.Log1p(500*value)/5)
		k.raiseFile(besideMatch, file, math.Log1p(30*max(inDir[k.dirs[file]]-inFile[file], 0))/5)
	}
}

// firstGuess returns shares of suspicion that sum to about 1.
func (k *Ranking) firstGuess() []float64 {
	shares, total := make([]float64, len(k.g.Nodes)), 0.0
	for _, n := range k.own {
		var sum float32
		for _, s := range []signal{body, bodyRare, code, nameTitle, fileTitle, fileBestProse, pastTitle, pathWords, namedInTitle, qualified, pathNamed, inTraceback, quoted} {
			sum += k.Signals[s][n]
		}
		if sum > 0 && !k.notProduct(n) {
			shares[n] = math.Exp(1.6*float64(sum) + suggestedWeight*k.suggested[n])
			total += shares[n]
		}
	}
	for n, share := range shares {
		shares[n] = 0
		if share > total/10_000 {
			shares[n] = share / total
		}
	}
	return shares
}

// followTests spreads it from the tests that read most like the issue. Tests
// speak the words of users, and lead to the code that they test.
func (k *Ranking) followTests() {
	scores := make([]float64, len(k.g.Nodes))
	for n, score := range k.Signals[body] {
		if k.g.Nodes[n].Role == graph.Test {
			scores[n] = float64(score)
		}
	}
	imported := make([]float64, len(k.g.Files))
	for place, n := range search.Top(scores, 20) {
		files := k.g.FileOf(n).Imported
		for _, file := range files {
			imported[file] += 1 / math.Sqrt(float64((1+place)*len(files)*k.g.Files[file].Importers))
		}
	}
	k.setFiles(importedByTest, imported)
}

// spread passes each node's value one step along its edges.
func (k *Ranking) spread(values []float64) []float64 {
	next := make([]float64, len(values))
	for n, value := range values {
		if node := &k.g.Nodes[n]; value > 0 {
			for _, e := range node.Out {
				next[e.Node] += value * k.conductance(node, e)
			}
		}
	}
	return next
}

// conductance is the share of a value that passes along an edge. It falls with
// the degree at both ends, so that helpers which everything calls, and
// functions which call everything, neither gather nor give much.
func (k *Ranking) conductance(from *graph.Node, e graph.Edge) float64 {
	return e.Weight() / math.Sqrt(float64(len(from.Out)*len(k.g.Nodes[e.Node].In)))
}
