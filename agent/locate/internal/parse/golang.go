package parse

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strings"

	"github.com/agentsmith/agentsmith/internal/search"
)

// parseGo reports whether the file has at least a package clause. The parser recovers from later errors.
func parseGo(f *File) bool {
	set := token.NewFileSet()
	tree, err := parser.ParseFile(set, "", f.Text, parser.ParseComments|parser.SkipObjectResolution|parser.AllErrors)
	f.Broken = err != nil
	if tree == nil || !tree.Package.IsValid() {
		return false
	}
	w := goWalk{file: f, lines: set.File(tree.Package)}
	for _, spec := range tree.Imports {
		f.Imports = append(f.Imports, goImport(spec))
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			w.function(decl)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				w.spec(decl, spec)
			}
		}
	}
	for _, comment := range tree.Comments {
		w.addInert(comment)
	}
	for n := range ast.Preorder(tree) {
		if literal, ok := n.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			w.addInert(literal)
		}
	}
	w.rest.code = append(w.rest.code, f.Text[w.done:])
	w.rest.fill(&f.Symbols[0])
	return true
}

// goImport guesses an import's name from its path, in which a last element such as v2 is no name.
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

// A goWalk adds a file's declarations to it as symbols, in order.
type goWalk struct {
	file  *File
	lines *token.File
	rest  content // what lies outside functions and types
	done  int     // the offset up to which the text has an owner
}

func (w *goWalk) addInert(n ast.Node) {
	start := w.lines.Offset(n.Pos())
	w.file.Inert = append(w.file.Inert, [2]int32{int32(start), int32(max(start, w.lines.Offset(n.End())))})
}

func (w *goWalk) function(d *ast.FuncDecl) {
	s, uses := Symbol{Name: d.Name.Name, Kind: Function}, new(goUses)
	if d.Recv != nil && len(d.Recv.List) > 0 {
		field := d.Recv.List[0]
		if _, name := typeName(field.Type); name != "" {
			s.Name, s.Kind = name+"."+s.Name, Method
		}
		if len(field.Names) > 0 {
			uses.receiver = field.Names[0].Name
		}
	}
	ast.Walk(uses, d.Type)
	if d.Body != nil {
		ast.Walk(uses, d.Body)
	}
	w.add(s, d, d.Doc, uses.content)
}

func (w *goWalk) spec(decl *ast.GenDecl, spec ast.Spec) {
	uses := new(goUses)
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		ast.Walk(uses, spec.Type)
		s := Symbol{Name: spec.Name.Name, Kind: Class, Bases: embedded(spec.Type)}
		if decl.Lparen.IsValid() {
			w.add(s, spec, spec.Doc, uses.content)
		} else {
			w.add(s, decl, decl.Doc, uses.content)
		}
	case *ast.ValueSpec:
		ast.Walk(uses, spec)
		w.rest.refs, w.rest.literals = append(w.rest.refs, uses.refs...), append(w.rest.literals, uses.literals...)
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

// goUses is an [ast.Visitor] that gathers names, strings and branches.
type goUses struct {
	content
	receiver string
	called   ast.Node // the function of the last call that was seen
}

func (u *goUses) Visit(n ast.Node) ast.Visitor {
	switch n := n.(type) {
	case *ast.CallExpr:
		u.called = n.Fun
		if generic, ok := n.Fun.(*ast.IndexExpr); ok {
			u.called = generic.X
		}
	case *ast.Field: // its names are declared, not used
		if n.Type != nil {
			ast.Walk(u, n.Type)
		}
		return nil
	case *ast.SelectorExpr:
		ref := Ref{Qualifier: Unknown, Name: search.Hash(n.Sel.Name), Call: u.called == n}
		if x, ok := n.X.(*ast.Ident); ok && x.Name == u.receiver {
			ref.Qualifier = Self
		} else if ok {
			ref.Qualifier = search.Hash(x.Name)
		}
		u.refs = append(u.refs, ref)
		ast.Walk(u, n.X)
		return nil
	case *ast.Ident:
		u.refs = append(u.refs, Ref{Name: search.Hash(n.Name), Call: u.called == n})
	case *ast.BasicLit:
		if n.Kind == token.STRING {
			u.literals = append(u.literals, n.Value)
		}
	case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.CaseClause, *ast.CommClause:
		u.branches++
	}
	return u
}

// embedded returns the types that a struct or an interface embeds.
func embedded(t ast.Expr) (bases []Ref) {
	fields := new(ast.FieldList)
	switch t := t.(type) {
	case *ast.StructType:
		fields = t.Fields
	case *ast.InterfaceType:
		fields = t.Methods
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
