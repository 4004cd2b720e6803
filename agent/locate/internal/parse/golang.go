package parse

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strings"

	"github.com/agentsmith/agentsmith/internal/search"
)

func parseGo(f *File) bool {
	set := token.NewFileSet()
	tree, err := parser.ParseFile(set, "", f.Text, parser.ParseComments|parser.SkipObjectResolution|parser.AllErrors)
	if f.Broken = err != nil; tree == nil || !tree.Package.IsValid() {
		return false
	}
	w := goWalk{file: f, lines: set.File(tree.Package)}
	for _, spec := range tree.Imports {
		f.Imports = append(f.Imports, goImport(spec))
	}
	for _, decl := range tree.Decls {
		w.declaration(decl)
	}
	w.rest.code = append(w.rest.code, f.Text[w.done:])
	w.rest.fill(&f.Symbols[0])
	return true
}

func goImport(spec *ast.ImportSpec) Import {
	module := strings.Trim(spec.Path.Value, "\"`")
	name := path.Base(module)
	switch {
	case spec.Name != nil && spec.Name.Name == ".":
		name = "*"
	case spec.Name != nil:
		name = spec.Name.Name
	case strings.TrimRight(name, "0123456789") == "v":
		name = path.Base(path.Dir(module))
	}
	return Import{Name: name, Module: module}
}

type goWalk struct {
	file  *File
	lines *token.File
	rest  content // what lies outside functions and types
	done  int     // the offset up to which the text has an owner
}

func (w *goWalk) declaration(decl ast.Decl) {
	switch d := decl.(type) {
	case *ast.FuncDecl:
		s, receiver := Symbol{Name: d.Name.Name, Kind: Function}, ""
		if d.Recv != nil && len(d.Recv.List) > 0 {
			field := d.Recv.List[0]
			if _, name := typeName(field.Type); name != "" {
				s.Name, s.Kind = name+"."+s.Name, Method
			}
			if len(field.Names) > 0 {
				receiver = field.Names[0].Name
			}
		}
		c := goUses(d.Type, receiver)
		if d.Body != nil {
			body := goUses(d.Body, receiver)
			body.refs = append(body.refs, c.refs...)
			c = body
		}
		w.add(s, d, d.Doc, c)
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			w.spec(d, spec)
		}
	}
}

func (w *goWalk) spec(decl *ast.GenDecl, spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		s := Symbol{Name: spec.Name.Name, Kind: Class, Bases: embedded(spec.Type)}
		if decl.Lparen.IsValid() {
			w.add(s, spec, spec.Doc, goUses(spec.Type, ""))
		} else {
			w.add(s, decl, decl.Doc, goUses(spec.Type, ""))
		}
	case *ast.ValueSpec:
		c := goUses(spec, "")
		w.rest.refs, w.rest.literals = append(w.rest.refs, c.refs...), append(w.rest.literals, c.literals...)
	}
}

// add records the symbol that n defines. Positions are clamped, since those of
// a broken file can lie anywhere, and ignore //line directives.
func (w *goWalk) add(s Symbol, n ast.Node, doc *ast.CommentGroup, c content) {
	start := max(w.lines.Offset(n.Pos()), w.done)
	end := max(w.lines.Offset(n.End()), start)
	first := start
	if doc != nil {
		first = min(max(w.lines.Offset(doc.Pos()), w.done), start)
		c.doc = []string{w.file.Text[first:start]}
	}
	c.code = []string{w.file.Text[start:end]}
	w.rest.code, w.done = append(w.rest.code, w.file.Text[w.done:first]), end
	s.Start = w.lines.PositionFor(w.lines.Pos(start), false).Line
	s.End = s.Start + strings.Count(strings.TrimRight(c.code[0], "\n"), "\n")
	c.fill(&s)
	w.file.Symbols = append(w.file.Symbols, s)
}

// goUses gathers the names, strings and branches under n.
func goUses(n ast.Node, receiver string) (c content) {
	var called ast.Node
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			called = n.Fun
			if generic, ok := n.Fun.(*ast.IndexExpr); ok {
				called = generic.X
			}
		case *ast.Field: // its names are declared, not used
			if n.Type != nil {
				ast.Inspect(n.Type, visit)
			}
			return false
		case *ast.SelectorExpr:
			ref := Ref{Qualifier: Unknown, Name: search.Hash(n.Sel.Name), Call: called == n}
			if x, ok := n.X.(*ast.Ident); ok && x.Name == receiver {
				ref.Qualifier = Self
			} else if ok {
				ref.Qualifier = search.Hash(x.Name)
			}
			c.refs = append(c.refs, ref)
			ast.Inspect(n.X, visit)
			return false
		case *ast.Ident:
			c.refs = append(c.refs, Ref{Name: search.Hash(n.Name), Call: called == n})
		case *ast.BasicLit:
			if n.Kind == token.STRING {
				c.literals = append(c.literals, n.Value)
			}
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.CaseClause, *ast.CommClause:
			c.branches++
		}
		return true
	}
	ast.Inspect(n, visit)
	return c
}

// embedded returns the types that a struct or an interface embeds.
func embedded(t ast.Expr) (bases []Ref) {
	var fields *ast.FieldList
	switch t := t.(type) {
	case *ast.StructType:
		fields = t.Fields
	case *ast.InterfaceType:
		fields = t.Methods
	}
	if fields == nil {
		return nil
	}
	for _, field := range fields.List {
		if pkg, name := typeName(field.Type); len(field.Names) == 0 && name != "" {
			ref := Ref{Name: search.Hash(name)}
			if pkg != "" {
				ref.Qualifier = search.Hash(pkg)
			}
			bases = append(bases, ref)
		}
	}
	return bases
}

// typeName returns the name in T, *T, T[K] or pkg.T.
func typeName(t ast.Expr) (pkg, name string) {
	switch t := t.(type) {
	case *ast.Ident:
		return "", t.Name
	case *ast.SelectorExpr:
		_, pkg = typeName(t.X)
		return pkg, t.Sel.Name
	case *ast.StarExpr:
		return typeName(t.X)
	case *ast.IndexExpr:
		return typeName(t.X)
	case *ast.IndexListExpr:
		return typeName(t.X)
	}
	return "", ""
}
