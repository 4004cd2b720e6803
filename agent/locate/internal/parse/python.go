//go:build cgo

package parse

import (
	"context"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

// parsePython takes definitions and imports from tree-sitter's tree. It leaves
// expressions to [content.scanPython], since a call into C for each of their nodes
// would cost as much again as the parse.
func parsePython(ctx context.Context, f *File, outlined bool) bool {
	if tooDeep(f.Text) {
		return false
	}
	source := []byte(f.Text)
	if outlined {
		source = outline(f.Text)
	}
	tree := parseTree(ctx, sitter.NewLanguage(python.Language()), source)
	if tree == nil {
		return false
	}
	defer tree.Close()
	w := pythonWalk{file: f, cursor: tree.Walk()}
	defer w.cursor.Close()
	f.Broken = tree.RootNode().HasError()
	w.container(0, tree.RootNode(), 0, uint(len(f.Text)))
	return true
}

// tooDeep reports whether text might open more blocks than the grammar's
// scanner can keep track of, which would abort the process. Python allows 100.
func tooDeep(text string) bool {
	const limit = 300
	widths := map[int]bool{}
	width, indenting := 0, true
	for i := 0; i < len(text) && len(widths) <= limit; i++ {
		switch c := text[i]; {
		case c == '\n' || c == '\r' || c == '\f':
			width, indenting = 0, true
		case !indenting:
		case c == ' ':
			width++
		case c == '\t':
			width += 8
		case strings.HasPrefix(text[i:], "\\\n"):
			i++
		case strings.HasPrefix(text[i:], "\\\r\n"):
			i += 2
		case width > 64:
			widths[width] = true
			fallthrough
		default:
			indenting = false
		}
	}
	return len(widths) > limit
}

// A pythonWalk adds to a file the symbols and imports of its tree.
type pythonWalk struct {
	file   *File
	cursor *sitter.TreeCursor
	// An outline has lost its lines, so those before each definition are counted here.
	newlines, counted int
}

func (w *pythonWalk) text(n *sitter.Node) string {
	if n == nil {
		return ""
	}
	start, end := n.ByteRange()
	return w.file.Text[start:end]
}

// container reads a module or a class, which spans the bytes from start to end.
func (w *pythonWalk) container(index int, body *sitter.Node, start, end uint) {
	var own content
	w.statements(body, 0, func(outer, def *sitter.Node) {
		from, to := outer.ByteRange()
		own.scanPython(w.file.Text[start:from])
		start = to
		w.definition(w.file.Symbols[index].Name, outer, def)
	})
	own.scanPython(w.file.Text[start:end]).fill(&w.file.Symbols[index])
}

// statements records the imports under n and passes its definitions to found,
// looking into compound statements.
func (w *pythonWalk) statements(n *sitter.Node, depth int, found func(outer, def *sitter.Node)) {
	if n == nil || depth > 200 {
		return
	}
	for _, child := range n.NamedChildren(w.cursor) {
		switch kind := child.Kind(); {
		case kind == "function_definition", kind == "class_definition":
			found(&child, &child)
		case kind == "decorated_definition" && child.ChildByFieldName("definition") != nil:
			found(&child, child.ChildByFieldName("definition"))
		case kind == "import_statement", kind == "import_from_statement":
			w.imports(&child)
		case kind == "expression_statement", kind == "return_statement": // most are these, and they hold no definition
		case kind == "block", kind == "ERROR", strings.HasSuffix(kind, "_statement"), strings.HasSuffix(kind, "_clause"):
			w.statements(&child, depth+1, found)
		}
	}
}

// definition adds a symbol for def, which outer holds with its decorators.
func (w *pythonWalk) definition(owner string, outer, def *sitter.Node) {
	start := int(outer.StartByte())
	w.newlines, w.counted = w.newlines+strings.Count(w.file.Text[w.counted:start], "\n"), start
	s := Symbol{Name: w.text(def.ChildByFieldName("name")), Kind: Function, Start: w.newlines + 1}
	s.End = s.Start + strings.Count(strings.TrimRight(w.text(outer), " \t\r\n"), "\n")
	if owner != "" {
		s.Name, s.Kind = owner+"."+s.Name, Method
	}
	body := def.ChildByFieldName("body")
	if def.Kind() == "class_definition" {
		s.Kind, s.Bases = Class, w.bases(def.ChildByFieldName("superclasses"))
		w.file.Symbols = append(w.file.Symbols, s)
		w.container(len(w.file.Symbols)-1, body, outer.StartByte(), outer.EndByte())
		return
	}
	if strings.Contains(w.text(body), "import ") {
		w.statements(body, 0, func(_, _ *sitter.Node) {})
	}
	new(content).scanPython(w.text(outer)).fill(&s)
	w.file.Symbols = append(w.file.Symbols, s)
}

// bases returns the base classes in a class's argument list, without their type arguments.
func (w *pythonWalk) bases(list *sitter.Node) (bases []Ref) {
	if list == nil {
		return nil
	}
	for _, arg := range list.NamedChildren(w.cursor) {
		if kind := arg.Kind(); kind == "identifier" || kind == "attribute" || kind == "subscript" {
			name, _, _ := strings.Cut(w.text(&arg), "[")
			if refs := new(content).scanPython(name).refs; len(refs) > 0 {
				bases = append(bases, refs[len(refs)-1])
			}
		}
	}
	return bases
}

// imports records what the import statement n binds.
func (w *pythonWalk) imports(n *sitter.Node) {
	from := w.text(n.ChildByFieldName("module_name"))
	if strings.HasSuffix(w.text(n), "*") {
		w.file.Imports = append(w.file.Imports, Import{Name: "*", Module: from})
	}
	for _, item := range n.ChildrenByFieldName("name", w.cursor) {
		name := w.text(&item)
		alias := name[strings.LastIndexByte(name, '.')+1:] // a.b.c is used through its last part
		if as := item.ChildByFieldName("alias"); as != nil {
			name, alias = w.text(item.ChildByFieldName("name")), w.text(as)
		}
		if from == "" {
			w.file.Imports = append(w.file.Imports, Import{Name: alias, Module: name})
		} else {
			w.file.Imports = append(w.file.Imports, Import{Name: alias, Module: from, Member: name})
		}
	}
}
