package docs

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// A compiler type-checks against the export data of today's code.
type compiler struct {
	files    *token.FileSet
	importer types.Importer
	packages []string // ours, and all that they import
	prelude  string
}

func newCompiler(t *testing.T) compiler {
	c := compiler{files: token.NewFileSet(), prelude: read(t, "testdata/prelude.go")}
	exports, imports := map[string]string{}, "import (\n"
	for line := range strings.Lines(goCommand(t, "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}",
		"./agent/...", "./bench/...", "./extract/...", "./mcp/...", "./provider/...", "./sandbox/...", "./internal/test/testenv")) {
		pkg, export, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[pkg], c.packages = export, append(c.packages, pkg)
		hidden := strings.Contains(c.prelude, "\t"+path.Base(pkg)+" ") // by a variable
		if strings.HasPrefix(pkg, module) && !strings.Contains(pkg, "/internal") && !hidden {
			imports += fmt.Sprintf("%q\n", pkg)
		}
	}
	c.prelude = strings.Replace(c.prelude, "import (\n", imports, 1)
	c.importer = importer.ForCompiler(c.files, "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(exports[pkg]) })
	return c
}

var unused = regexp.MustCompile(`declared and not used|imported (as \w+ )?and not used|\(value of struct type .*\) is not used`)

// check returns the package that a source makes, and its errors. Only a whole program must use all that it has.
func (c compiler) check(source string, whole bool) (pkg *types.Package, errs []error) {
	file, err := parser.ParseFile(c.files, "prelude.go", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, []error{err}
	}
	config := types.Config{Importer: c.importer, Error: func(err error) {
		if whole || !unused.MatchString(err.Error()) {
			errs = append(errs, err)
		}
	}}
	pkg, _ = config.Check("snippet", c.files, []*ast.File{file}, nil)
	return pkg, errs
}

// compile returns the errors of a program, of declarations or of statements.
func (c compiler) compile(block piece) []error {
	position, code := fmt.Sprintf("\n//line %s\n", block), strings.ReplaceAll(block.text, "{ … }", "{}")
	_, notProgram := parser.ParseFile(c.files, "", code, parser.PackageClauseOnly)
	_, notDeclarations := parser.ParseFile(c.files, "", "package p;"+code, 0)
	source := c.prelude + "func _() {" + position + apart(code) + "}"
	if notProgram == nil {
		source = position + code
	} else if notDeclarations == nil {
		source = c.prelude + position + code
	}
	_, errs := c.check(source, notProgram == nil)
	return errs
}

// apart gives each line a scope of its own if all define the same name, as alternatives do.
func apart(code string) string {
	lines := strings.Split(strings.TrimSpace(code), "\n")
	defines := regexp.MustCompile(`^` + regexp.MustCompile(`^\w*`).FindString(code) + `(, err)? := `)
	if slices.ContainsFunc(lines, func(line string) bool { return !defines.MatchString(line) }) {
		return code
	}
	return "{" + strings.Join(lines, "\n};{") + "\n}"
}

func TestGoCompiles(t *testing.T) {
	testenv.Long(t)
	c, blocks := newCompiler(t), pieces(t, "```go")
	for _, block := range blocks {
		for _, err := range c.compile(block) {
			t.Error(err)
		}
	}
	t.Logf("%d blocks are compiled", len(blocks))
}
