package rank

import (
	"math"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// plainWord is how much a name counts when it may just be an English word.
const plainWord = 0.35

// names scores the definitions and modules that the issue names, and what lies
// beside them.
func (q *query) names() {
	type use struct {
		qualifier, name string
		place           place
		code            bool
	}
	seen := map[use]bool{}
	said := map[string]float64{}
	for _, m := range q.issue.mentions {
		u := use{place: m.place, code: m.code}
		for _, name := range m.parts {
			if u.qualifier, u.name = u.name, name; len(name) < 2 || seen[u] {
				continue
			}
			seen[u] = true
			if q.name(u.qualifier, name, m) && (m.code || name != strings.ToLower(name)) {
				said[name] = max(said[name], float64(2+m.place)/4)
			}
		}
		q.module(m)
	}
	for _, n := range q.own.nodes {
		node := &q.g.Nodes[n]
		q.raiseFile(fileOfNamed, node.File, q.mentioned(n))
		if node.Kind == parse.Method {
			q.raise(classNamed, n, q.mentioned(node.Parent))
		}
		// A method such as visit_Call is reached by its name, not by an edge.
		for _, rest, ok := strings.Cut(strings.TrimLeft(node.Short(), "_"), "_"); ok; _, rest, ok = strings.Cut(rest, "_") {
			q.raise(handlesNamed, n, said[rest])
		}
	}
}

// mentioned returns how surely the issue names node n.
func (q *query) mentioned(n int) float64 {
	return float64(max(q.signals[namedInTitle][n], 0.8*q.signals[namedInProse][n], 0.5*q.signals[namedInCode][n]))
}

// name scores the definitions of one name, each for less the more there are. It
// reports whether there are any.
func (q *query) name(qualifier, name string, m mention) bool {
	nodes := q.g.Named(name)
	if len(nodes) == 0 {
		return false
	}
	if product := slices.DeleteFunc(slices.Clone(nodes), q.notProduct); len(product) > 0 {
		nodes = product
	}
	s := [...]signal{inCode: namedInCode, inProse: namedInProse, inTitle: namedInTitle}[m.place]
	strength := 1 / math.Sqrt(float64(len(nodes)))
	if !m.code && (m.place == inCode || name == strings.ToLower(name)) {
		strength *= plainWord
	}
	owners := map[int]bool{}
	for _, class := range q.g.Named(qualifier) {
		for _, owner := range q.g.Ancestors(class) {
			owners[owner] = true
		}
	}
	for _, n := range nodes {
		q.raise(s, n, strength)
		if node := &q.g.Nodes[n]; owners[node.Parent] || node.Owner() == "" && moduleName(q.g.FileOf(n).Path) == qualifier {
			q.raise(s, n, 1)
			q.raise(qualified, n, 1)
		}
	}
	return true
}

// module scores the files that a dotted name such as db.models.query leads to.
func (q *query) module(m mention) {
	for end := min(len(m.parts), 10); end >= 2; end-- {
		name := strings.Join(m.parts[:end], "/")
		if files := append(q.filesAt(name+".py", end), q.filesAt(name+"/__init__.py", end+1)...); len(files) > 0 {
			for _, file := range files {
				q.raiseFile(moduleNamed, file, float64(1+m.place)/3/float64(len(files)))
			}
			return
		}
	}
}
