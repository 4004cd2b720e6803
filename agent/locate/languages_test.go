package locate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent/locate"
)

// polyglot has the same small shop in each language that is read by queries.
var polyglot = map[string]string{
	"ts/money/package.json": `{"name": "@shop/money"}`,
	"ts/money/src/index.ts": "export * from './round.js'\nexport { parse as parsePrice } from './parse'\n",
	"ts/money/src/round.ts": `/** Rounds to the nearest cent. */
export function roundCents(n: number): number
export function roundCents(n: any) {
  return Math.round(n) // roundAll() is no call
}
export const
  half = (n: number) => n / 2
`,
	"ts/money/src/parse.ts": "export const parse = <T>(text: T) => Number(text)\nexport default function () {}\n",
	"ts/src/base.ts":        "export abstract class Base {\n  clear() {}\n}\n",
	"ts/src/cart.ts": `import { roundCents, parsePrice as price } from '@shop/money'
import * as base from '@/base'
import anonymous from '../money/src/parse'

export class Cart extends base.Base {
  @logged()
  total() {
    const sum = (a: string) => price<string>(a)
    this.clear()
    return ` + "`${roundCents(sum('1'))} half()`" + `
  }
  #reset = () => anonymous()
  constructor() { super(); this.#reset() }
}
`,
	"ts/src/View.jsx": `const { Cart } = require('./cart')
function Row() {}
Row.prototype.draw = function () {}
exports.View = (props) => <Row onClick={() => new Cart().total()}>don't call half()</Row>
`,

	"rs/Cargo.toml": "[package]\nname = \"my-shop\"\n",
	"rs/src/lib.rs": "pub mod cart;\nmod money;\npub use money::{self as cash, round_cents};\n",
	"rs/src/money.rs": `cfg_rounding! {
    /// Rounds.
    #[inline]
    pub fn round_cents(n: f64) -> i64 { n as i64 }
}
pub trait Priced { fn price(&self) -> i64; }
`,
	"rs/src/cart/mod.rs": `use crate::money::{Priced, round_cents as cents};
pub struct Basket<'a> { count: &'a str }
impl<'a> Priced for Basket<'a> {
    fn price(&self) -> i64 { assert!(self.count() > 0, "cents()"); cents(1.0) }
}
#[cfg(test)]
mod tests {
    use super::*;
    fn basket_price_is_wrong() { Basket::count(&b); }
}
`,
	"rs/src/cart/count.rs": "use super::Basket;\nimpl Basket<'_> {\n    fn count(&self) -> usize { self.count.len() }\n}\n",
	"rs/tests/it.rs":       "#[test]\nfn rounds() { my_shop::round_cents(1.0); }\n",

	"java/src/main/java/shop/util/Cents.java": `package shop.util;
public class Cents {
  public static int of(int n) { return n; }
  public static int of(String s) { return of(1); }
}
`,
	"java/src/main/java/shop/Holder.java": "package shop;\nabstract class Holder<T> {\n  void empty() {}\n}\n",
	"java/src/main/java/shop/Trolley.java": `package shop;
import static shop.util.Cents.of;
import shop.util.*;

/** A trolley. */
public class Trolley extends Holder<String> {
  int weight;
  Trolley() { empty(); }
  @Override
  int weight() {
    return weight + Cents.of("x");
  }
  int tare() { return of(weight); }
}
`,

	"c/till.h": "typedef struct till_s { int n; } till;\nint till_open(till *t);\ntypedef struct hidden drawer;\n",
	"c/till.c": `#include "till.h"
static int check_drawer(void) { return 0; }
#define TWICE(x) (2 * (x))
int
till_open(till *t) {
  return TWICE(check_drawer());
}
`,
	"c/main.c": "#include \"till.h\"\nstatic int check_drawer(void) { return 1; }\nchar **start(void) { till_open(0); }\n",
	"cpp/shelf.hpp": `namespace shop {
class Rack { public: void tidy() {} };
template <typename T>
class Shelf : public Rack {
  T &take(int n) const;
  bool operator==(const Shelf &) const { return true; }
};
}
`,
	"cpp/shelf.cc": `#include "shelf.hpp"
template <typename T>
T &shop::Shelf<T>::take(int n) const {
  tidy();
  return till_open(nullptr);
}
void restock(shop::Shelf<int> *s) { s->take(1); }
`,
}

func TestDefinitionsInEachLanguage(t *testing.T) {
	index := build(t, polyglot)
	for path, want := range map[string]string{
		"ts/money/src/round.ts":                "function roundCents 3-5, function half 6-7",
		"ts/money/src/parse.ts":                "function parse 1-1, function default 2-2",
		"ts/src/cart.ts":                       "class Cart 5-14, method Cart.total 6-11, function Cart.total.sum 8-8, method Cart.#reset 12-12, method Cart.constructor 13-13",
		"ts/src/View.jsx":                      "function Row 2-2, method Row.draw 3-3, function View 4-4",
		"rs/src/money.rs":                      "function round_cents 3-4, type Priced 6-6, method Priced.price 6-6",
		"rs/src/cart/mod.rs":                   "type Basket 2-2, method Basket.price 4-4, function basket_price_is_wrong 9-9",
		"java/src/main/java/shop/Trolley.java": "class Trolley 6-14, method Trolley.Trolley 8-8, method Trolley.weight 9-12, method Trolley.tare 13-13",
		"c/till.h":                             "class till 1-1, class drawer 3-3",
		"c/till.c":                             "function check_drawer 2-2, function TWICE 3-3, function till_open 4-7",
		"cpp/shelf.hpp":                        "class Rack 2-2, method Rack.tidy 2-2, class Shelf 3-7, method Shelf.operator== 6-6",
		"cpp/shelf.cc":                         "method Shelf.take 2-6, function restock 7-7",
	} {
		var got []string
		for _, s := range index.Symbols(path) {
			got = append(got, fmt.Sprintf("%s %s %d-%d", s.Kind, s.Name, s.StartLine, s.EndLine))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s has\n%s, want\n%s", path, strings.Join(got, ", "), want)
		}
	}
	if s := index.Stats(); s.Broken+s.Unparsed > 0 {
		t.Errorf("Stats = %+v", s)
	}
}

func TestEdgesInEachLanguage(t *testing.T) {
	checkEdges(t, build(t, polyglot), map[string][]string{
		"callers roundCents":  {"Cart.total calls roundCents"}, // through a package's name and a star
		"callers half":        nil,                             // it is named in strings alone
		"callees Cart.total":  {"Cart.total calls Cart.total.sum", "Cart.total calls Base.clear", "Cart.total calls roundCents"},
		"callees sum":         {"Cart.total.sum calls parse"},
		"callers Cart.#reset": {"Cart.constructor calls Cart.#reset"},
		"callers default":     {"Cart.#reset calls default"},
		"callers Base":        {"Cart inherits Base"},
		"callees View":        {"View uses Row", "View calls Cart", "View calls Cart.total?"},

		"callers round_cents":     {"Basket.price calls round_cents", "rounds calls round_cents"},
		"callers Basket::count":   {"Basket.price calls Basket.count", "basket_price_is_wrong calls Basket.count"},
		"callees cart::Basket":    {"Basket inherits Priced"},
		"callees Trolley.Trolley": {"Trolley.Trolley calls Holder.empty"},
		"callers Trolley#weight":  nil, // the field of that name is no call
		"callees tare":            {"Trolley.tare calls Cents.of", "Trolley.tare calls Cents.of"},
		"callers Holder":          {"Trolley inherits Holder"},

		"callers till_open":           {"start calls till_open", "Shelf.take calls till_open"}, // its prototype is no call
		"callees till_open":           {"till_open calls TWICE", "till_open calls check_drawer", "till_open uses till"},
		"callers main.c:check_drawer": nil,
		"callers Shelf::tidy":         {"Shelf.take calls Rack.tidy"},
		"callers take":                {"restock calls Shelf.take?"},
	})
}

func TestANameIsNotTakenForAnother(t *testing.T) {
	checkEdges(t, build(t, map[string]string{
		"api.ts":  "export const LIMIT = 3\nexport function save() {}\nexport default () => 1\n",
		"page.ts": "import { LIMIT, /* a, */ type T, save } from './api'\nexport default { save() {}, submit() { save(LIMIT) } }\n",
		"old.js":  "module.exports = { load() {} }\noperator.apply = function () {}\n",
		"use.js":  "const { load: read } = require('./old')\nfunction start() { read() }\n",

		"src/lib.rs":   "pub struct Error;\nimpl Error { fn new() {} }\nfn drop() {}\n",
		"src/io.rs":    "use std::io::Error;\nfn fail() { Error::new(); std::io::Error::new(); drop(1) }\nmod tests { use super::*; }\n",
		"src/net.rs":   "cfg_net! { pub struct Handle {} }\n",
		"p/List.java":  "package p;\nclass List { static void of() {} }\n",
		"p/Queue.java": "package p;\nimport java.util.List;\nclass Queue { void fill() { new List(); } }\n",
		"a.hpp":        "class Root {};\nclass SHOP_API Leaf : public Root { int size() const { return 0; } };\nclass IO final {};\n",
	}), map[string][]string{
		"callees submit": {"submit calls save"}, "callers api.ts:save": {"submit calls save"}, "callees start": {"start calls load"},
		"callees operator.apply": nil, "callees fail": nil, "callees Handle": nil, "callees fill": nil,
		"callers Root": {"Leaf inherits Root"}, "callees Leaf.size": nil, "callees IO": nil,
	})
}

func TestALongListOfExportsIsRead(t *testing.T) {
	var names strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&names, "  a%d as Icon%d,\n", i, i)
	}
	checkEdges(t, build(t, map[string]string{
		"all.ts": "export {\n" + names.String() + "} from './a'\n", "a.ts": "export function a4999() {}\n",
		"b.ts": "import { Icon4999 } from './all'\nfunction draw() { Icon4999() }\n",
	}), map[string][]string{"callees draw": {"draw calls a4999"}})
}

func TestStackTracesOfEachLanguage(t *testing.T) {
	index := build(t, polyglot)
	for trace, want := range map[string]string{
		"    at roundCents (/app/money/src/round.ts:4:3)\n    at Cart.total (/app/src/cart.ts:10:1)":                            "roundCents",
		"    at async file:///C:/My App/src/base.ts:2:3":                                                                        "Base.clear",
		"    at Object.half (/app/node_modules/shop/dist/bundle.js:900:3)":                                                      "half",
		"clear@http://localhost:5173/src/base.ts?t=1:2:3":                                                                       "Base.clear",
		" ❯ Base.clear src/base.ts:2:3":                                                                                         "Base.clear",
		"thread 'main' panicked at src/cart/count.rs:3:9:":                                                                      "Basket.count",
		"   3: my_shop::money::round_cents::h0123456789abcdef\n             at ./src/money.rs:90:5":                             "round_cents",
		"\tat shop.Trolley.tare(Trolley.java:13)\nCaused by: Boom\n\tat app//shop.Holder.lambda$empty$0(Holder.java:30)":        "Holder.empty",
		"#0  0x0000555555555131 in check_drawer (n=1) at c/till.c:2\n#1  0x0000555555555140 in till_open (t=0x0) at c/till.c:6": "check_drawer",
		"    #0 0x4c3a1f in shop::Shelf<int>::take(int) const /src/cpp/shelf.cc:5:10":                                           "Shelf.take",
		"==12==    at 0x4005D4: restock(shop::Shelf<int>*) (shelf.cc:7)":                                                        "restock",
		"./till(restock+0x1a2)[0x55d0c1]":                                                                                       "restock",
		"till: c/till.c:6: int f(): Assertion `t' failed.":                                                                      "till_open",
	} {
		found := find(t, locate.Locator{Mode: locate.Text}, index, "Crash\n\n"+trace+"\n")
		if i := slices.Index(names(found), want); i < 0 || i > 1 || !slices.Contains(found.Symbols[i].Why, "in the traceback") {
			t.Errorf("%s\nwant %s for its frame, got\n%s", trace, want, found)
		}
	}
}

func TestATestBesideItsCodeRanksAsATest(t *testing.T) {
	for _, mode := range []locate.Mode{locate.BM25, locate.Hybrid} {
		if found := find(t, locate.Locator{Mode: mode}, build(t, polyglot), "The basket price is wrong"); slices.Contains(names(found)[:2], "basket_price_is_wrong") {
			t.Errorf("%s gave\n%s", mode, found)
		}
	}
}

func TestUsesAreInCode(t *testing.T) {
	want := map[string][]int{"ts/money/src/round.ts": {7}, "ts/src/cart.ts": nil, "ts/src/View.jsx": nil}
	if diff := cmp.Diff(want, build(t, polyglot).Uses("half")); diff != "" {
		t.Error(diff)
	}
	rust := build(t, map[string]string{"a.rs": "#[serde(default = \"port\")]\nfn f() {\n g(\"{port:?}\");\n g(\"a port\") }\n"})
	if got := rust.Uses("port")["a.rs"]; !slices.Equal(got, []int{1, 3}) {
		t.Errorf("Rust's strings use it in lines %v", got)
	}
}

func TestANameInAnotherLanguageIsNotDenied(t *testing.T) {
	for path, text := range map[string]string{"cart.rb": "def total\nend\n", "vendor/cart.js": "function total() {}\n"} {
		_, err := build(t, map[string]string{path: text}).Callers("Cart.total")
		if err == nil || !strings.Contains(err.Error(), "is in "+path+", whose functions are not indexed") {
			t.Error(err)
		}
	}
}

func TestLineEndsAndMarksChangeNoDefinition(t *testing.T) {
	saved := map[string]string{}
	for path, text := range polyglot {
		saved[path] = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	clean, index := build(t, polyglot), build(t, saved)
	for path := range polyglot {
		if diff := cmp.Diff(clean.Symbols(path), index.Symbols(path)); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
	if clean.Stats() != index.Stats() {
		t.Errorf("got %+v, want %+v", index.Stats(), clean.Stats())
	}
}

// TestDamagedTreesLink cuts every file at each of many places, since a link must make do with any half.
func TestDamagedTreesLink(t *testing.T) {
	for cut := 1; cut < 200; cut += 7 {
		damaged := map[string]string{}
		for path, text := range polyglot {
			at := cut % len(text)
			damaged[path] = text[:at] + text[min(at+cut%23, len(text)):]
		}
		if found := find(t, locate.Locator{}, build(t, damaged), "till_open and Cart.total are wrong"); len(found.Files) == 0 {
			t.Errorf("nothing is found after a cut at %d", cut)
		}
	}
}
