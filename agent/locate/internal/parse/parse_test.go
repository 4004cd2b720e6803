package parse_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
	"github.com/agentsmith/agentsmith/internal/search"
)

func Example() {
	f := parse.Parse(context.Background(), parse.Go, "package m\n\ntype T[K any] int\n\nfunc (t *T[K]) Len() int {\n\treturn 0\n}\n")
	for _, s := range f.Symbols[1:] {
		fmt.Println(s.Name, s.Start, s.End)
	}
	// Output:
	// T 3 3
	// T.Len 5 7
}

const python = `"""Module documentation: documented()."""
import os.path as p, a.b
from ..up import (x,
    y as z)

try:
    def fallback(): pass
except ImportError:
    class Outer(m.Base, Generic[T], metaclass=Meta):
        class Inner:
            @decorate(1)
            async def run(self, key=None):
                from late import arrival
                def nested(): return inner()  # commented()
                if self.ready and "quoted()": super().run(f"{shown(1)} \" x", key=value)
                return (make()
                    .chained().attribute)
`

const golang = "package p\n\nimport (\n\t. \"a/b\"\n\t\"a/c/v2\"\n)\n\ntype (\n\tA struct{ c.B }\n\tI interface{ J }\n)\n\nvar v = f()\n\n// M is.\nfunc (a A) M() { a.N(c.O[int](\"s t u\")) }\n"

func TestPython(t *testing.T) {
	if !parse.HasCgo {
		t.Skip("parsing Python needs cgo")
	}
	f := parse.Parse(t.Context(), parse.Python, python)
	var got []string
	for _, s := range f.Symbols {
		got = append(got, fmt.Sprintf("%s %d-%d", s.Name, s.Start, s.End))
	}
	if want := []string{" 1-17", "fallback 7-7", "Outer 9-17", "Outer.Inner 10-17", "Outer.Inner.run 11-17"}; !slices.Equal(got, want) || f.Broken {
		t.Fatalf("symbols = %q, broken = %v", got, f.Broken)
	}
	if got, want := fmt.Sprint(f.Imports), "[{p os.path } {b a.b } {x ..up x} {z ..up y} {arrival late arrival}]"; got != want {
		t.Errorf("imports = %s, want %s", got, want)
	}
	ref := func(qualifier search.Term, name string, call bool) parse.Ref {
		return parse.Ref{Qualifier: qualifier, Name: search.Hash(name), Call: call}
	}
	if got, want := f.Symbols[2].Bases, []parse.Ref{ref(search.Hash("m"), "Base", false), ref(parse.Bare, "Generic", false)}; !slices.Equal(got, want) {
		t.Errorf("bases = %v, want %v", got, want)
	}
	want := []parse.Ref{
		ref(parse.Bare, "decorate", true), ref(parse.Bare, "inner", true), ref(parse.Self, "ready", false), ref(parse.Super, "run", true),
		ref(parse.Bare, "shown", true), ref(parse.Bare, "value", false), ref(parse.Bare, "make", true), ref(parse.Unknown, "chained", true),
		ref(parse.Unknown, "attribute", false),
	}
	refs := f.Symbols[4].Refs
	if len(refs) != len(want) || slices.ContainsFunc(want, func(r parse.Ref) bool { return !slices.Contains(refs, r) }) {
		t.Errorf("refs = %v, want %v", refs, want)
	}
	if module, term := f.Symbols[0], search.NewBag("documented")[0].Term; module.Words.Count(term) == 0 || module.Code.Count(term) != 0 {
		t.Error("the docstring is not set apart from the code")
	}
}

func TestOutlineFindsWhatParseDoes(t *testing.T) {
	const odd = `
def a(x=(1,
  2)):  # a comment (
    """Text:
def not_one(): '
"""
    if x: \
return 1
    def inner(): pass
        # a comment at the end

class B:
	@property
	async def c(self):
		return [
"\"]", ']']
	def d(self): return 1
	def e(self):
		x
# the end
`
	for _, text := range []string{python, odd, strings.ReplaceAll(odd, "\n", "\r\n"), odd + "def f():\n  (", odd + "def g():\n  '"} {
		text = strings.Repeat("\n", 4<<10) + text // a short file is parsed whole
		if diff := cmp.Diff(parse.Parse(t.Context(), parse.Python, text), parse.Outline(t.Context(), parse.Python, text)); diff != "" {
			t.Errorf("%s: (-Parse +Outline):\n%s", strings.TrimSpace(text), diff)
		}
	}
}

// braces has something of each language that is read by queries.
const braces = `import {a as b} from "m"; use a::{b::{self, *}, c as d}; import static a.b.*; #include "a.h"
m! { #[test] fn f<'a>() { g::<T>(r#"x"#) } } impl<T> a::B for C<T> { /** d */ fn e() {} }
@A export class B extends C { @d() e = () => { const f = () => 1, g = function () {} } }
template <class T> struct S : B<T> { S &operator()(int) {} }; typedef struct { int (*p)(); } t; // end
`

// check parses text as every language, and checks what all results must hold.
func check(t *testing.T, text string) {
	for _, lang := range []parse.Language{parse.Python, parse.Go, parse.TypeScript, parse.TSX, parse.Rust, parse.Java, parse.C, parse.Cpp} {
		text := strings.Repeat(" ", len(text)%2<<12) + "\n" + text // long enough, or not, to be outlined
		f := parse.Outline(t.Context(), lang, text)
		if lines := f.Uses("f"); !slices.IsSorted(lines) {
			t.Fatalf("%q uses f in lines %v", text, lines)
		}
		for _, s := range f.Symbols {
			if start, end := f.Span(&s); s.Start < 1 || s.End < s.Start || s.End > strings.Count(text, "\n")+1 || start > end {
				t.Fatalf("%q has %s at lines %d to %d", text, s.Name, s.Start, s.End)
			}
		}
	}
}

func TestDamagedSource(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 300 {
		text := []string{python, golang, braces}[i%3]
		for range 1 + rng.IntN(4) {
			a, b := rng.IntN(len(text)+1), rng.IntN(len(text)+1)
			text = text[:a] + []string{"", "\\", "'", `"""`, "(", "\n", "\xff", "/*"}[rng.IntN(8)] + text[max(b, a-40):]
		}
		check(t, text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(python)
	f.Add(golang)
	f.Add(braces)
	f.Fuzz(func(t *testing.T, text string) {
		check(t, text)
	})
}
