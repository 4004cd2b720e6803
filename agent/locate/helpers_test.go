package locate_test

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/agent/locate/internal/parse"
)

// shop is a small project in Python, with a server in Go.
var shop = map[string]string{
	"README.md":        "# Shop\n\nInstall it with pip. The licence is MIT.\n",
	"shop/__init__.py": "from .cart import Cart\nfrom .money import *\n",
	"shop/money.py": `def round_half_even(amount):
    return int(amount + 0.5)


def parse_price(text):
    if not text.strip():
        raise ValueError("cannot read a price from the blank text %r" % text)
    return float(text.lstrip("$"))
`,
	"shop/base.py": `class Container:
    def size(self):
        return len(self.items)

    def clear(self):
        self.items = []
`,
	"shop/cart.py": `from . import money
from .base import Container


class Cart(Container):
    """A basket of goods."""

    def __init__(self):
        self.clear()

    def add(self, name, price):
        self.items.append((name, money.parse_price(price)))

    @property
    def total(self):
        return money.round_half_even(sum(p for _, p in self.items))
`,
	"shop/mail.py": `def send_receipt(address, cart):
    """Send the customer an email that lists the purchase."""
    return address, cart.size()


def send_newsletter(address):
    return address
`,
	"tests/test_cart.py": `from shop import Cart, parse_price


def test_total():
    cart = Cart()
    cart.add("tea", "$2")
    assert cart.total == parse_price("2")
`,
	"go.mod": "module example.com/shop\n",
	"server/main.go": `package main

import "example.com/shop/server/stock"

func main() { stock.Open().Reserve(1) }
`,
	"server/stock/reserve.go": `package stock

// Reserve sets units aside for an order.
func (s *Store) Reserve(n int) { s.lock(); s.units -= n }
`,
	"server/stock/store.go": `package stock

type guard struct{}

func (guard) lock() {}

type Store struct {
	guard
	units int
}

func Open() *Store { return &Store{} }
`,
	"web/slider.js": "function dragThumb(event) { if (event.touches) return event.touches[0].clientX }\n",
}

func tree(files map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return fsys
}

// build indexes files, in a test that needs Python's functions.
func build(t *testing.T, files map[string]string) *locate.Index {
	t.Helper()
	if !parse.HasCgo {
		t.Skip("parsing Python needs cgo")
	}
	index, err := locate.Build(t.Context(), tree(files), locate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return index
}

func find(t *testing.T, l locate.Locator, index *locate.Index, issue string) locate.Result {
	t.Helper()
	found, err := l.Locate(t.Context(), index, issue)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.IsSortedFunc(found.Symbols, func(a, b locate.Hit) int { return int(1e12 * (b.Score - a.Score)) }) {
		t.Errorf("the scores do not fall: %+v", found.Symbols)
	}
	return found
}

func names(found locate.Result) (names []string) {
	for _, hit := range found.Symbols {
		names = append(names, hit.Name)
	}
	return names
}
