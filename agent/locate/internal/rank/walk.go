package rank

import (
	"math"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// followNames spreads suspicion from what the issue names: a report names the
// function that was called, and the fault often lies below it.
func (q *query) followNames() {
	q.seeds = make([]float64, len(q.g.Nodes))
	for _, n := range q.own.nodes {
		node := &q.g.Nodes[n]
		q.seeds[n] = max(q.mentioned(n), q.suggested[n], float64(q.signals[inTraceback][n]), float64(q.signals[message][n]))
		if name := node.Short(); name == "__init__" || name == "__new__" {
			q.seeds[n] = max(q.seeds[n], q.mentioned(node.Parent))
		}
		if node.Kind == parse.Class && q.seeds[n] > 0 {
			for i, base := range q.g.Ancestors(n)[1:] {
				q.raise(inherited, base, q.seeds[n]/math.Sqrt(float64(1+i)))
			}
		}
	}
	used := q.spread(q.seeds)
	below := q.spread(used)
	for _, n := range q.own.nodes {
		q.raise(inherited, n, float64(q.signals[inherited][q.classOf(n)]))
		q.raise(usedByNamed, n, squash(2*used[n]))
		q.raise(belowNamed, n, squash(2*below[n]))
	}
	q.raiseFiles(fileUsedByNamed, usedByNamed)
}

// followMatches spreads it from a first guess, made of the plainest signals.
func (q *query) followMatches() {
	q.seeds = q.firstGuess()
	used := q.spread(q.seeds)
	below := q.spread(used)
	served := make([]float64, len(q.g.Files))
	for _, n := range q.own.nodes {
		if used[n]+below[n] > 0 {
			q.raise(usedByMatch, n, math.Log1p(2000*used[n])/6)
			q.raise(belowMatch, n, math.Log1p(2000*below[n])/6)
		}
		if node := &q.g.Nodes[n]; q.seeds[n] > 0 {
			for _, e := range node.Out {
				if file := q.g.Nodes[e.Node].File; file != node.File {
					served[file] += q.seeds[n] * q.conductance(node, e)
				}
			}
		}
	}
	for file, value := range served {
		q.raiseFile(fileUsedByMatch, file, math.Log1p(500*value)/5)
	}
}

// firstGuess returns shares of suspicion that sum to about 1.
func (q *query) firstGuess() []float64 {
	shares, total := make([]float64, len(q.g.Nodes)), 0.0
	for _, n := range q.own.nodes {
		var sum float32
		for _, s := range []signal{body, bodyProse, code, nameTitle, fileTitle, fileProse, pathWords, namedInTitle, qualified, pathNamed, inTraceback, quoted} {
			sum += q.signals[s][n]
		}
		if sum > 0 && !q.notProduct(n) {
			shares[n] = math.Exp(1.6*float64(sum) + suggestedWeight*q.suggested[n])
			total += shares[n]
		}
	}
	for n, share := range shares {
		if shares[n] = 0; share > total/10_000 {
			shares[n] = share / total
		}
	}
	return shares
}

// followTests spreads it from the tests that read most like the issue. Tests
// speak the words of users, and lead to the code that they test.
func (q *query) followTests() {
	scores := make([]float64, len(q.g.Nodes))
	for n, score := range q.signals[body] {
		if q.g.FileOf(n).Role == graph.Test {
			scores[n] = float64(score)
		}
	}
	seeds, imported := make([]float64, len(scores)), make([]float64, len(q.g.Files))
	for place, n := range search.Top(scores, 20) {
		seeds[n] = 1 / math.Sqrt(float64(1+place))
		files := q.g.FileOf(n).Imported
		for _, file := range files {
			imported[file] += seeds[n] / math.Sqrt(float64(len(files)*q.g.Files[file].Importers))
		}
	}
	q.setFiles(importedByTest, imported)
	// What a test calls is an interface, so the suspects lie a step further.
	for n, value := range q.spread(q.spread(seeds)) {
		q.raise(tested, n, squash(2*value))
	}
}

// spread passes each node's value one step along its edges.
func (q *query) spread(values []float64) []float64 {
	next := make([]float64, len(values))
	for n, value := range values {
		if node := &q.g.Nodes[n]; value > 0 {
			for _, e := range node.Out {
				next[e.Node] += value * q.conductance(node, e)
			}
		}
	}
	return next
}

// conductance is the share of a value that passes along an edge. It falls with
// the degree at both ends, so that helpers which everything calls, and
// functions which call everything, neither gather nor give much.
func (q *query) conductance(from *graph.Node, e graph.Edge) float64 {
	return e.Weight() / math.Sqrt(float64(len(from.Out)*len(q.g.Nodes[e.Node].In)))
}
