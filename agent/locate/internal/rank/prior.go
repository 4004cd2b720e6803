package rank

import (
	"math"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// measurePriors describes each symbol apart from any issue. Faults gather in
// long functions with many branches, and seldom in those that much else uses.
func (r *Ranker) measurePriors() {
	for s := int(length); s < NumSignals; s++ {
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
