package schema

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// maxCompared bounds the bytes that are read to recognize one function's recursive types.
const maxCompared = 1 << 20

// A target is a schema that references lead to. It is spelled only once.
type target struct {
	started  bool
	hint     string
	name     string // set early, if it turns out to contain itself
	spelling *spelling
}

// open makes raw the document that s spells.
func (s *speller) open(raw []byte) {
	s.doc, s.targets = parse(raw), map[*node]*target{}
	s.doc.root.walk(func(n *node) {
		if to := s.doc.resolve(n.ref()); to != nil {
			s.targets[to] = new(target)
		}
	})
}

// follow spells what a reference leads to.
func (s *speller) follow(ref, hint string) spelling {
	n := s.doc.resolve(ref)
	if n == nil {
		return spelling{text: anything, note: "as in " + s.take(strconv.Quote(ref))}
	}
	// zod numbers its definitions, which says less than the place where one is used.
	if name := path.Base(ref); name != "#" && !strings.HasPrefix(name, "__schema") {
		hint = name
	}
	return s.share(n, hint)
}

// share spells a target.
func (s *speller) share(n *node, hint string) spelling {
	target := s.targets[n]
	if !target.started {
		target.started, target.hint = true, cmp.Or(n.get("title").text(), hint)
		target.spelling = new(s.nameTarget(n, s.spellOut(n, target.hint)))
	}
	t := target.spelling
	if t == nil {
		t = &spelling{text: s.recursiveName(n)}
	}
	s.left -= len(t.text) + len(t.note) + len(t.byDefault)
	return *t
}

// nameTarget defines a name for the target n, unless t is short enough to repeat.
func (s *speller) nameTarget(n *node, t spelling) spelling {
	target, definition := s.targets[n], t.text
	if remark := t.remark(); remark != "" {
		first, rest, _ := strings.Cut(t.text, "\n")
		definition = join("\n", first+"  # "+remark, rest)
	}
	if target.name == "" && len(definition) <= maxRepeated && n.get("properties") == nil {
		return t
	}
	if target.name == "" {
		target.name = s.name(target.hint+" = "+definition, target.hint)
	}
	s.define(target.name, definition)
	if _, ok := s.names[t.text]; !ok {
		s.names[t.text] = target.name // for a copy that is written out in place
	}
	return spelling{text: target.name, byDefault: t.byDefault}
}

// recursiveName names a schema before its spelling is known. So that other functions
// can share the name, it stands for the schema's source and all that this refers to.
func (s *speller) recursiveName(n *node) string {
	target := s.targets[n]
	if target.name != "" {
		return target.name
	}
	source := sha256.New()
	for queue, seen := []*node{n}, map[*node]bool{nil: true, n: true}; len(queue) > 0; queue = queue[1:] {
		s.compared += len(queue[0].raw)
		if s.compared > maxCompared { // it gets a name of its own
			fmt.Fprint(source, len(s.names))
			break
		}
		source.Write(queue[0].raw)
		queue[0].walk(func(part *node) {
			if next := s.doc.resolve(part.ref()); !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		})
	}
	target.name = s.name(string(source.Sum(nil)), target.hint)
	return target.name
}
