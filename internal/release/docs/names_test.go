package docs

import (
	"errors"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// foreign holds the names and flags in the docs that are not ours.
var foreign = strings.Fields(`
	--3way --all --allow-flag-override --batch-mode --chat-template-file --continue-on-collection-errors --directfs --filter
	--fuzz --name --no-fail-fast --no-validate-images --reject --reporter
	plan.ID shop.ATest extauth.NewClientCredentialsHandler`)

// mentions returns what a pattern's first group matches between backticks, less what is foreign
// and the parts of the changelog that speak of the past.
func mentions(t *testing.T, pattern string) (all []piece) {
	re := regexp.MustCompile(pattern)
	for _, span := range pieces(t, "span") {
		for _, m := range re.FindAllStringSubmatch(span.text, -1) {
			span.text = m[1]
			all = append(all, span)
		}
	}
	for _, name := range foreign {
		if re.MatchString(name) && !slices.ContainsFunc(all, func(p piece) bool { return p.text == name }) {
			t.Errorf("no page has %s: take it out of foreign", name)
		}
	}
	return slices.DeleteFunc(all, func(p piece) bool {
		return slices.Contains(foreign, p.text) || p.page == "CHANGELOG.md" && (p.section == "Upgrading" || p.section == "Removed names")
	})
}

func TestFlagsExist(t *testing.T) {
	flags := append(strings.Fields(read(t, "../testdata/flags.txt")), "--help") // TestFlagsOnlyGrow keeps that true
	for _, flag := range mentions(t, `(?:^|\s)(--\w[\w-]*)`) {
		if !slices.Contains(flags, flag.text) && !declares(t, "examples/finetune/finetune.py", flag.text) {
			t.Errorf("%s: no program has the flag %s", flag, flag.text)
		}
	}
}

// A name starts with a package, as agent.Runner does, with a type of any public package,
// as Config.Packages does, or with a variable of the prelude, as runner.Hooks does.
func TestNamesExist(t *testing.T) {
	testenv.Long(t)
	c := newCompiler(t)
	prelude, errs := c.check(c.prelude, false)
	testenv.Check(t, errors.Join(errs...))
	for _, name := range mentions(t, `(?:^|[\s(*&\[\]{])([a-zA-Z]\w*(?:\.[A-Z]\w*)+)`) {
		parts := strings.Split(name.text, ".")
		inPackage := func(importPath string) bool {
			if path.Base(importPath) != parts[0] {
				return false
			}
			pkg, err := c.importer.Import(importPath)
			return err == nil && has(pkg, parts[1:])
		}
		inScope := func(pkg *types.Package) bool { return has(pkg, parts) }
		if !slices.ContainsFunc(c.packages, inPackage) && !slices.ContainsFunc(prelude.Imports(), inScope) && !inScope(prelude) {
			t.Errorf("%s: there is no %s", name, name.text)
		}
	}
}

// has reports whether pkg declares the first of names, and each further one is a field or method of the one before.
func has(pkg *types.Package, names []string) bool {
	object := pkg.Scope().Lookup(names[0])
	for _, name := range names[1:] {
		if object != nil {
			object, _, _ = types.LookupFieldOrMethod(object.Type(), true, pkg, name)
		}
	}
	return object != nil
}
