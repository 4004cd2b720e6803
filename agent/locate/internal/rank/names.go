package rank

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/agent/locate/internal/graph"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// plainWord is how much a name counts when it may just be an English word.
const plainWord = 0.35

// names scores the definitions and modules that the issue names, and what lies
// beside them.
func (k *Ranking) names() {
	type use struct {
		qualifier, name string
		place           place
		code            bool
	}
	seen := map[use]bool{}       // a repeat would raise nothing
	said := map[string]float64{} // how surely the issue means each name that the code defines
	for _, m := range k.issue.mentions {
		u := use{place: m.place, code: m.code}
		for _, name := range m.parts {
			u.qualifier, u.name = u.name, name
			if len(name) < 2 || seen[u] {
				continue
			}
			seen[u] = true
			if k.name(u.qualifier, name, m) && (m.code || name != strings.ToLower(name)) {
				said[name] = max(said[name], float64(2+m.place)/4)
			}
		}
		k.module(m)
	}
	for _, n := range k.own {
		node := &k.g.Nodes[n]
		k.raiseFile(fileOfNamed, node.File, k.mentioned(n))
		if node.Kind == parse.Method { // the fewer it has, the more that says of each
			k.raise(classNamed, n, 3*k.mentioned(node.Parent)/math.Sqrt(float64(1+k.methods[node.Parent])))
		}
		// A method such as visit_Call is reached by its name, not by an edge.
		for _, rest, ok := strings.Cut(strings.TrimLeft(node.Short(), "_"), "_"); ok; _, rest, ok = strings.Cut(rest, "_") {
			k.raise(handlesNamed, n, said[rest])
		}
	}
}

// mentioned returns how surely the issue names node n.
func (k *Ranking) mentioned(n int) float64 {
	return float64(max(k.Signals[namedInTitle][n], 0.8*k.Signals[namedInProse][n], 0.5*k.Signals[namedInCode][n]))
}

// name scores the definitions of one name, each for less the more there are. It
// reports whether there are any.
func (k *Ranking) name(qualifier, name string, m mention) bool {
	nodes := k.g.Named(name)
	if product := slices.DeleteFunc(slices.Clone(nodes), k.notProduct); len(product) > 0 {
		nodes = product
	}
	s := [...]signal{inCode: namedInCode, inProse: namedInProse, inTitle: namedInTitle}[m.place]
	strength := 1 / math.Sqrt(float64(len(nodes)))
	if !m.code && (m.place == inCode || name == strings.ToLower(name)) {
		strength *= plainWord
	}
	owners := map[int]bool{}
	for _, class := range k.g.Named(qualifier) {
		for _, owner := range k.g.Ancestors(class) {
			owners[owner] = true
		}
	}
	for _, n := range nodes {
		k.raise(s, n, strength)
		if node := &k.g.Nodes[n]; owners[node.Parent] || node.Owner() == "" && moduleName(k.g.FileOf(n).Path) == qualifier {
			k.raise(s, n, 1)
			k.raise(qualified, n, 1)
		}
	}
	return len(nodes) > 0
}

// module scores the files that a dotted name such as db.models.query leads to.
func (k *Ranking) module(m mention) {
	for end := min(len(m.parts), 10); end >= 2; end-- {
		name := strings.Join(m.parts[:end], "/")
		if files := append(k.filesAt(name+".py", end), k.filesAt(name+"/__init__.py", end+1)...); len(files) > 0 {
			for _, file := range files {
				k.raiseFile(moduleNamed, file, float64(1+m.place)/3/float64(len(files)))
			}
			return
		}
	}
}

// filePath matches a path, perhaps with a line as editors and code hosts write it.
var filePath = regexp.MustCompile(`([\w./\\-]*\w\.[A-Za-z]\w{0,5})\b(?:(?::|#L|, line | line )(\d+))?`)

// traceback scores the frames that lie in the repository.
func (k *Ranking) traceback() {
	depth := 0.0
	for _, f := range k.issue.frames() {
		files := k.filesAt(f.path, 2)
		named := slices.DeleteFunc(k.g.Named(f.name), k.notProduct)
		switch isScript := parse.LanguageOf(f.path).Family() == parse.TypeScript; {
		case len(files) == 1 && (!isScript || k.g.Files[files[0]].Role != graph.Aside):
			depth++
			k.raise(inTraceback, k.nodeAt(files[0], f.name, f.line), 1/depth)
		case (isScript || f.path == "") && len(named) == 1: // what ran was compiled or bundled, and only the name is left
			depth++
			k.raise(inTraceback, named[0], 1/depth)
		}
	}
}

// namedPaths scores the files and lines that the issue names outside tracebacks.
func (k *Ranking) namedPaths() {
	for line := range strings.Lines(k.issue.text) {
		if !strings.Contains(line, ".") || isFrame(line) {
			continue
		}
		for _, m := range filePath.FindAllStringSubmatch(line, -1) {
			files := k.filesAt(m[1], 1)
			for _, file := range files {
				k.raiseFile(pathNamed, file, 1/float64(len(files)))
				k.titled[file] = k.titled[file] || line == k.issue.title && len(files) == 1
				if number, err := strconv.Atoi(m[2]); err == nil {
					k.raise(lineNamed, k.nodeAt(file, "", number), 1/float64(len(files)))
				}
			}
		}
	}
}

// filesAt returns the files whose paths end most like name. They must share
// with it at least the given number of elements, or all of one of the two.
func (r *Ranker) filesAt(name string, least int) (files []int) {
	want := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	best := 0
	for _, file := range r.byBase[want[len(want)-1]] {
		have := strings.Split(r.g.Files[file].Path, "/")
		n := 0
		for n < min(len(have), len(want)) && have[len(have)-1-n] == want[len(want)-1-n] {
			n++
		}
		if n < min(least, len(have), len(want)) || n < best {
			continue
		}
		if n > best {
			best, files = n, nil
		}
		files = append(files, file)
	}
	return files
}

// nodeAt returns the definition in a file that has the name and lies nearest to
// the line, which may be that of another version. Failing that, it returns the
// innermost one around the line.
func (r *Ranker) nodeAt(file int, name string, line int) int {
	f := &r.g.Files[file]
	// Symbol 0 is the file itself, so it stands for none.
	around, named, nearest := 0, 0, math.MaxInt
	for i, s := range f.Symbols {
		distance := max(s.Start-line, line-s.End, 0)
		if distance == 0 {
			around = i
		}
		if s.Kind != parse.Module && s.Short() == name && distance < nearest {
			named, nearest = i, distance
		}
	}
	return f.Node + cmp.Or(named, around)
}

// moduleName returns the name under which a file is imported.
func moduleName(file string) string { return path.Base(graph.ModulePath(file)) }
