package release

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"testing"
)

// A reader takes what the header of an if or a switch sets to be local to it.
// An error is excepted, since the condition is there to test it.
func TestNoHeaderHidesAnAssignment(t *testing.T) {
	files := token.NewFileSet()
	check := func(header ast.Stmt) {
		switch s := header.(type) {
		case *ast.IncDecStmt:
			t.Errorf("%s: count in a statement of its own", files.Position(s.Pos()))
		case *ast.AssignStmt:
			outer := func(e ast.Expr) bool { return !slices.Contains([]string{"_", "err"}, types.ExprString(e)) }
			if s.Tok != token.DEFINE && slices.ContainsFunc(s.Lhs, outer) {
				t.Errorf("%s: assign in a statement of its own", files.Position(s.Pos()))
			}
		}
	}
	for _, p := range list(t, "./...") {
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				switch s := node.(type) {
				case *ast.IfStmt:
					check(s.Init)
				case *ast.SwitchStmt:
					check(s.Init)
				}
			}
		}
	}
}
