package parse

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// addImports records what a match imports, if anything.
func (r *reader) addImports(m match) {
	text := func(name string) string {
		s, _ := m.get(name)
		return strings.Trim(r.text(s), `"'`)
	}
	name, module, tree := text("import.name"), text("import.module"), text("import.path")
	if at, _ := m.get("import.path"); strings.HasPrefix(tree, "super") && r.inGroup(at) { // which is a module in the file's
		tree = "self" + strings.TrimPrefix(tree, "super")
	}
	switch {
	case text("import.members") != "":
		for _, member := range memberName.FindAllStringSubmatch(text("import.members"), -1) {
			if member[1] != "" {
				r.Imports = append(r.Imports, Import{Name: cmp.Or(member[2], member[1]), Module: module, Member: member[1]})
			}
		}
	case text("import.default") != "":
		r.Imports = append(r.Imports, Import{Name: text("import.default"), Module: module, Member: "default"})
	case module != "":
		r.Imports = append(r.Imports, Import{Name: name, Module: module})
	case tree != "" && name == "*":
		r.Imports = append(r.Imports, Import{Name: name, Module: tree})
	case tree != "":
		r.Imports = append(r.Imports, expand(tree)...)
	}
}

func (r *reader) inGroup(s span) bool {
	earlier := r.within("group", span{0, s.start})
	return len(earlier) > 0 && earlier[len(earlier)-1].end > s.start
}

// memberName matches a comment, or a name in a list and what it is renamed to. A query for
// each name would take cubic time in a long list.
var memberName = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|(?:type\s+)?([\pL\d_$]+)(?:(?:\s+as\s+|\s*:\s*)([\pL\d_$]+))?`)

var importToken = regexp.MustCompile(`//.*|/\*.*?\*/|(?:r#)?([\pL\d_$]+|[{},*])`)

// expand returns the imports of a path such as a.b.C, or of a tree such as a::{self, b::*, c as d}.
// Their modules are dotted.
func expand(tree string) (imports []Import) {
	var path []string
	alias, renaming, opened := "", false, []int{0} // opened holds the length of path at each brace
	end := func() {
		if prefix := opened[len(opened)-1]; len(path) > prefix {
			imports, path = append(imports, importOf(path, alias)), path[:prefix]
		}
		alias, renaming = "", false
	}
	for _, m := range importToken.FindAllStringSubmatch(tree, -1) {
		switch token := m[1]; {
		case token == "" || len(path) > 32:
		case token == "{":
			opened = append(opened, len(path))
		case token == ",":
			end()
		case token == "}" && len(opened) > 1:
			end()
			opened = opened[:len(opened)-1]
			path = path[:opened[len(opened)-1]]
		case token == "as":
			renaming = true
		case renaming:
			alias = token
		default:
			path = append(slices.Clip(path), token)
		}
	}
	end()
	return imports
}

func importOf(path []string, alias string) Import {
	if len(path) > 1 && path[len(path)-1] == "self" {
		path = path[:len(path)-1]
	}
	last, module := path[len(path)-1], strings.Join(path[:len(path)-1], ".")
	switch {
	case last == "*":
		return Import{Name: last, Module: module}
	case module == "":
		return Import{Name: cmp.Or(alias, last), Module: last}
	}
	return Import{Name: cmp.Or(alias, last), Module: module, Member: last}
}
