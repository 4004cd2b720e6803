// Package rank scores the symbols of a graph for an issue.
//
// It measures several dozen signals for each symbol and adds them up with
// weights. The exponential of that sum, as a share of the whole, is the
// symbol's score: a log-linear model, so that every rank has reasons which can
// be read off. The weights are fitted by the program in ../fit.
package rank

import (
	"math"
	"path"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/internal/search"
)

// A Ranker ranks the nodes of one graph. It is safe for concurrent use.
type Ranker struct {
	g *graph.Graph
	// The bags are by node or by file. Tests are left out of own and files, since
	// they speak as issues do and would make the telling words seem common.
	bodies, quotable []search.Bag
	own              corpus
	files, paths     []search.Bag
	byBase           map[string][]int
	prior            [NumSignals][]float32
}

// A corpus holds the nodes that are neither tests nor prose.
type corpus struct {
	nodes               []int
	bodies, code, names []search.Bag
}

// New returns a Ranker for g.
func New(g *graph.Graph) *Ranker {
	r := &Ranker{g: g, byBase: map[string][]int{}}
	for i, f := range g.Files {
		r.files, r.paths = append(r.files, f.Words), append(r.paths, f.PathWords)
		r.byBase[path.Base(f.Path)] = append(r.byBase[path.Base(f.Path)], i)
		if f.Role == graph.Test {
			r.files[i] = nil
		}
	}
	for n, node := range g.Nodes {
		r.bodies, r.quotable = append(r.bodies, node.Words), append(r.quotable, node.Quotes)
		if role := g.FileOf(n).Role; role == graph.Product || role == graph.Aside {
			own := &r.own
			own.nodes, own.bodies = append(own.nodes, n), append(own.bodies, node.Words)
			own.code, own.names = append(own.code, node.Code), append(own.names, node.Names)
		}
	}
	r.measurePriors()
	return r
}

func (r *Ranker) notProduct(n int) bool { return r.g.FileOf(n).Role != graph.Product }

// A query holds the signals of every node for one issue.
type query struct {
	*Ranker
	issue     *issue
	suggested map[int]float64 // how strongly a model suggests a node
	titled    map[int]bool    // the files that the title names
	matches   *search.Matches // of the issue in all bodies
	seeds     []float64       // from where suspicion spread along the edges
	signals   [NumSignals][]float32
}

func (r *Ranker) measure(f Formula, text string, suggested []int) *query {
	q := &query{Ranker: r, issue: readIssue(text), signals: r.prior, suggested: map[int]float64{}, titled: map[int]bool{}}
	for i, n := range suggested {
		q.suggested[n] = max(q.suggested[n], 1/math.Sqrt(1+float64(i)/2))
	}
	for s := range length {
		q.signals[s] = make([]float32, len(r.g.Nodes))
	}
	for _, step := range []struct {
		first   signal
		measure func()
	}{
		{body, q.bodyWords}, {bodyTitle, q.symbolWords}, {fileBest, q.fileWords},
		{namedInTitle, q.names}, {pathNamed, q.namedPaths}, {inTraceback, q.traceback}, {message, q.quotes},
		{usedByNamed, q.followNames}, {usedByMatch, q.followMatches}, {tested, q.followTests},
	} {
		if f.uses(step.first) {
			step.measure()
		}
	}
	return q
}

// Signals returns every signal of every node, for fitting.
func (r *Ranker) Signals(issue string) [NumSignals][]float32 {
	return r.measure(Hybrid, issue, nil).signals
}

// raise lifts a signal of a node to at least value.
func (q *query) raise(s signal, node int, value float64) {
	q.signals[s][node] = max(q.signals[s][node], float32(value))
}

// raiseFile does so for all nodes of a file, which must be raised no other way.
func (q *query) raiseFile(s signal, file int, value float64) {
	f := &q.g.Files[file]
	if column := q.signals[s][f.Node : f.Node+len(f.Symbols)]; float32(value) > column[0] {
		for i := range column {
			column[i] = float32(value)
		}
	}
}

// raiseFiles gives every node the highest value that from has in its file.
func (q *query) raiseFiles(s, from signal) {
	for n, value := range q.signals[from] {
		if value > 0 {
			q.raiseFile(s, q.g.Nodes[n].File, float64(value))
		}
	}
}

// relative scales scores, in place, so that the best of those in the product is
// 1. Others that are better still stay below 2.
func relative(scores []float64, inProduct func(i int) bool) []float64 {
	var top, topOfAll float64
	for i, score := range scores {
		if topOfAll = max(topOfAll, score); score > top && inProduct(i) {
			top = score
		}
	}
	if top == 0 {
		top = topOfAll
	}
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
func squash(x float64) float64 {
	if x == 0 {
		return 0
	}
	return math.Tanh(math.Sqrt(x))
}
