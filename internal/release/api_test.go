package release

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add what is new to the records in testdata")

// keep compares what the module offers with a record, one promise a line. A
// line may be added, and never removed or changed.
func keep(t *testing.T, path string, now []string) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(now, line) {
			t.Errorf("released, and now gone or changed: %s", line)
		}
	}
	for _, line := range now {
		if !slices.Contains(recorded, line) && !*update {
			t.Errorf("not in %s (go test ./internal/release -update): %s", path, line)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(append(recorded, now...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAPIOnlyGrows(t *testing.T) {
	pkgs, exports := list(t, race(), "-export", "-deps", "./..."), map[string]string{}
	for _, p := range pkgs {
		exports[p.ImportPath] = p.Export
	}
	load := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var now []string
	for _, p := range slices.DeleteFunc(pkgs, func(p pkg) bool { return !p.public() }) {
		checked, err := load.Import(p.ImportPath)
		if err != nil {
			t.Fatal(err)
		}
		prefix, _ := short(p.ImportPath)
		for _, name := range checked.Scope().Names() {
			if object := checked.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					now = append(now, prefix+": "+line)
				}
			}
		}
	}
	keep(t, "testdata/api.txt", now)
}

func describe(object types.Object) []string {
	switch o := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", o.Name(), spell(o.Type()), o.Val().ExactString())}
	case *types.Func:
		return []string{"func " + o.Name() + strings.TrimPrefix(spell(o.Type()), "func")}
	case *types.TypeName:
		return describeType(o)
	}
	return []string{"var " + object.Name() + " " + spell(object.Type())}
}

// describeType gives a struct a line for each field, so that it can grow, and
// an interface one line in all, so that it cannot.
func describeType(o *types.TypeName) (lines []string) {
	if s, ok := o.Type().Underlying().(*types.Struct); ok {
		lines = append(lines, "type "+o.Name()+" struct")
		for field := range s.Fields() {
			if field.Exported() {
				lines = append(lines, fmt.Sprintf("field %s.%s %s", o.Name(), field.Name(), spell(field.Type())))
			}
		}
	} else {
		lines = append(lines, "type "+o.Name()+" "+spell(o.Type().Underlying()))
	}
	for method := range types.NewMethodSet(types.NewPointer(o.Type())).Methods() {
		if m := method.Obj(); m.Exported() {
			receiver := o.Name()
			if types.NewMethodSet(o.Type()).Lookup(m.Pkg(), m.Name()) == nil {
				receiver = "*" + receiver
			}
			lines = append(lines, fmt.Sprintf("method (%s) %s%s", receiver, m.Name(), strings.TrimPrefix(spell(m.Type()), "func")))
		}
	}
	return lines
}

// spell writes a type without the names of its parameters, which may change.
func spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Signature:
		tuple := func(vars *types.Tuple) string {
			var parts []string
			for v := range vars.Variables() {
				parts = append(parts, spell(v.Type()))
			}
			return strings.Join(parts, ", ")
		}
		params := tuple(t.Params())
		if t.Variadic() {
			params += "..."
		}
		return strings.TrimSuffix("func("+params+") ("+tuple(t.Results())+")", " ()")
	case *types.Interface:
		var methods []string
		for m := range t.Methods() {
			methods = append(methods, m.Name()+strings.TrimPrefix(spell(m.Type()), "func"))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	return types.TypeString(t, (*types.Package).Name)
}
