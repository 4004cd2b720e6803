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
	nameParts                    [][]search.Term
	files, paths, messages       []search.Bag     // by file
	dirs                         []int            // the first file of each file's directory
	methods                      []int32          // how many each node has
	byBase                       map[string][]int // the files of each base name
	prior                        [][]float32      // the signals that no issue changes
}

// New returns a Ranker for g. Messages holds, by path, the words of the commits that have changed a file.
func New(g *graph.Graph, messages map[string]search.Bag) *Ranker {
	r := &Ranker{g: g, byBase: map[string][]int{}, prior: make([][]float32, len(signals))}
	dirs := map[string]int{}
	for i, f := range g.Files {
		if _, ok := dirs[path.Dir(f.Path)]; !ok {
			dirs[path.Dir(f.Path)] = i
		}
		r.dirs = append(r.dirs, dirs[path.Dir(f.Path)])
		r.files, r.paths, r.messages = append(r.files, f.Words), append(r.paths, f.PathWords), append(r.messages, messages[f.Path])
		r.byBase[path.Base(f.Path)] = append(r.byBase[path.Base(f.Path)], i)
		if f.Role == graph.Test {
			r.files[i] = nil
		}
		if f.Role == graph.Test || f.Role == graph.Prose { // a changelog has been part of every fix
			r.messages[i] = nil
		}
	}
	r.methods = make([]int32, len(g.Nodes))
	for n, node := range g.Nodes {
		if node.Kind == parse.Method {
			r.methods[node.Parent]++
		}
		r.bodies, r.quotable = append(r.bodies, node.Words), append(r.quotable, node.Quotes)
		if node.Role == graph.Product || node.Role == graph.Aside {
			r.own, r.ownBodies = append(r.own, n), append(r.ownBodies, node.Words)
			r.ownCode, r.ownNames = append(r.ownCode, node.Code), append(r.ownNames, node.Names)
			r.nameParts = append(r.nameParts, search.Parts(node.Short()))
		}
	}
	r.measurePriors()
	return r
}

func (r *Ranker) notProduct(n int) bool { return r.g.Nodes[n].Role != graph.Product }

// measurePriors describes each symbol apart from any issue. Faults gather in
// functions with many branches, and seldom in those that much else uses.
func (r *Ranker) measurePriors() {
	for s := int(branches); s < len(signals); s++ {
		r.prior[s] = make([]float32, len(r.g.Nodes))
	}
	scale := func(x int) float32 { return float32(math.Log1p(float64(x)) / 4) }
	for n, node := range r.g.Nodes {
		f, conditions := &r.g.Files[node.File], node.Branches
		switch {
		case f.Language == parse.Source || f.Unparsed: // the file stands for its functions
			conditions = strings.Count(f.Text, "if ")
		case node.Kind == parse.Module:
			r.prior[isModule][n] = 1
		case node.Kind == parse.Class:
			r.prior[isClass][n] = 1
		}
		r.prior[branches][n] = scale(min(conditions, 40))
		r.prior[fileLength][n] = scale(len(f.Symbols))
		r.prior[users][n] = scale(len(node.In))
	}
}
