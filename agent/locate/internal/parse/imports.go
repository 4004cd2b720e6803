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
	name, member := text("import.name"), text("import.member")
	switch module, tree := text("import.module"), text("import.path"); {
	case module != "":
		r.Imports = append(r.Imports, Import{Name: cmp.Or(name, member), Module: module, Member: member})
	case tree != "" && name == "*":
		r.Imports = append(r.Imports, Import{Name: name, Module: tree})
	case tree != "":
		r.Imports = append(r.Imports, expand(tree)...)
	}
}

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
