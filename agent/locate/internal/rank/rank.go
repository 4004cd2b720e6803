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
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

// A Ranker ranks the nodes of one graph. It is safe for concurrent use.
type Ranker struct {
	g                *graph.Graph
	bodies, quotable []search.Bag // by node
	// own lists the nodes that are neither tests nor prose, and its bags follow its
	// order. Tests are left out here and in files, since they speak as issues do
	// and would make the telling words seem common.
	own                          []int
	ownBodies, ownCode, ownNames []search.Bag
	files, paths                 []search.Bag     // by file
	byBase                       map[string][]int // the files of each base name
	prior                        [][]float32      // the signals that no issue changes
}

// New returns a Ranker for g.
func New(g *graph.Graph) *Ranker {
	r := &Ranker{g: g, byBase: map[string][]int{}, prior: make([][]float32, len(signals))}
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
			r.own, r.ownBodies = append(r.own, n), append(r.ownBodies, node.Words)
			r.ownCode, r.ownNames = append(r.ownCode, node.Code), append(r.ownNames, node.Names)
		}
	}
	r.measurePriors()
	return r
}

func (r *Ranker) notProduct(n int) bool { return r.g.FileOf(n).Role != graph.Product }

// measurePriors describes each symbol apart from any issue. Faults gather in
// long functions with many branches, and seldom in those that much else uses.
func (r *Ranker) measurePriors() {
	for s := int(length); s < len(signals); s++ {
		r.prior[s] = make([]float32, len(r.g.Nodes))
	}
	scale := func(x int) float32 { return float32(math.Log1p(float64(x)) / 4) }
	for n, node := range r.g.Nodes {
		f, terms, conditions := &r.g.Files[node.File], float32(0), node.Branches
		for _, c := range node.Code {
			terms += c.N
		}
		switch name := node.Short(); {
		case f.Language == parse.Source || f.Unparsed: // the file stands for its functions
			conditions = strings.Count(f.Text, "if ")
		case node.Kind == parse.Module:
			r.prior[isModule][n] = 1
		case node.Kind == parse.Class:
			r.prior[isClass][n] = 1
		case strings.HasPrefix(name, "_") && !strings.HasSuffix(name, "__"):
			r.prior[isPrivate][n] = 1
		}
		r.prior[length][n] = scale(min(int(terms), 1000))
		r.prior[branches][n] = scale(min(conditions, 40))
		r.prior[fileLength][n] = scale(len(f.Symbols))
		r.prior[users][n] = scale(len(node.In))
	}
}
