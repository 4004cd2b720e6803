package locate_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/agent/locate"
)

func TestEachKindOfEvidence(t *testing.T) {
	index := build(t, shop)
	for _, test := range []struct{ name, issue, want, why string }{
		{"words", "Customers get no email after a purchase", "send_receipt", "shares words: "},
		{"identifier", "`send_newsletter()` does nothing", "send_newsletter", "named in the issue"},
		{"inherited method", "Cart.size() is off by one", "Container.size", "named in the issue"},
		{"message", "Crash\n\nValueError: cannot read a price from the blank text ' '", "parse_price", "message"},
		{"quoted line", "Wrong\n\n-    return int(amount + 0.5)\n", "round_half_even", "lines that the issue quotes"},
		{"path and line", "Wrong\n\nSee https://example.com/o/r/blob/main/shop/base.py#L6", "Container.clear", "one of its lines"},
		{"CPython traceback", "Crash\n\nTraceback (most recent call last):\n" +
			"  File \"/home/me/run.py\", line 9, in <module>\n" +
			"  File \"/venv/site-packages/shop/base.py\", line 70, in size\n" +
			"  File \"/usr/lib/python3/json/money.py\", line 2, in dump\n", "Container.size", "in the traceback"},
		{"Windows traceback", "Crash\r\n\r\n  File \"C:\\env\\shop\\base.py\", line 3, in size\r\n", "Container.size", "in the traceback"},
		{"IPython traceback", "Crash\n\nFile ~/env/shop/base.py:3, in Container.size(self)\n", "Container.size", "in the traceback"},
		{"pytest traceback", "Crash\n\nshop/base.py:3: in size\n", "Container.size", "in the traceback"},
		{"Go panic", "Crash\n\nstock.guard.lock(...)\n\t/src/server/stock/store.go:5 +0x1d\nmain.main()\n\t/src/server/main.go:5 +0x2\n", "guard.lock", "in the traceback"},
		{"Go words", "Units are not set aside for an order", "Store.Reserve", "shares words: "},
	} {
		t.Run(test.name, func(t *testing.T) {
			found := find(t, locate.Locator{}, index, test.issue)
			if best := found.Symbols[0]; best.Name != test.want || !strings.Contains(strings.Join(best.Why, ";"), test.why) || found.Files[0].Path != best.Path {
				t.Errorf("want %s first, for %q; got\n%s", test.want, test.why, found)
			}
		})
	}
}

func TestFilesWithoutSymbols(t *testing.T) {
	index := build(t, shop)
	for issue, want := range map[string]string{
		"Dragging the slider's thumb fails on touch screens": "web/slider.js",
		"README.md gives the wrong price for the cart":       "README.md",
		"Which licence?": "README.md",
	} {
		if found := find(t, locate.Locator{}, index, issue); found.Files[0].Path != want {
			t.Errorf("%q: want %s first, got %+v", issue, want, found.Files)
		}
	}
}

func TestOnlyTheGraphReachesACallee(t *testing.T) {
	index := build(t, shop)
	for mode, want := range map[locate.Mode]bool{locate.BM25: false, locate.Text: false, locate.Graph: true, locate.Hybrid: true} {
		found := find(t, locate.Locator{Mode: mode}, index, "`total` is off")
		i := slices.Index(names(found), "round_half_even")
		if found.Symbols[0].Name != "Cart.total" || (i >= 0) != want || want && !slices.Contains(found.Symbols[i].Why, "used by Cart.total") {
			t.Errorf("%s gave\n%s", mode, found)
		}
	}
}

func TestEveryHitHasAReason(t *testing.T) {
	index := build(t, shop)
	for _, mode := range []locate.Mode{locate.BM25, locate.Graph, locate.Text, locate.Hybrid} {
		found := find(t, locate.Locator{Mode: mode, Top: 100}, index, "Cart.add fails on a price\n\n>>> shop.mail.send_receipt(a, Store)")
		for _, hit := range found.Symbols {
			if len(hit.Why) == 0 || hit.Score <= 0 || hit.Score > 1 {
				t.Errorf("%s: %+v", mode, hit)
			}
		}
	}
}

func TestNoEvidenceNoHits(t *testing.T) {
	for _, index := range []*locate.Index{build(t, shop), build(t, nil)} {
		found := find(t, locate.Locator{}, index, "zebra quagga")
		if data, _ := json.Marshal(found); string(data) != `{"files":[],"symbols":[]}` || found.Suspects() != "" {
			t.Errorf("got %s and %q", data, found.Suspects())
		}
	}
}

func TestSuspects(t *testing.T) {
	got := find(t, locate.Locator{Top: 50}, build(t, shop), "Cart.total rounds the price wrongly").Suspects()
	if !strings.Contains(got, "\nshop/cart.py:14-16 Cart.total (") || strings.Count(got, "\n") > 13 {
		t.Errorf("Suspects =\n%s", got)
	}
}

func TestMisuse(t *testing.T) {
	index := build(t, shop)
	for want, l := range map[string]locate.Locator{
		"want one of bm25 graph": {Mode: "fuzzy"},
		"needs a Provider":       {Mode: locate.Rerank},
		"needs an Embedder":      {Mode: locate.Dense},
		"negative":               {Top: -1},
	} {
		if _, err := l.Locate(t.Context(), index, "cart"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := (locate.Locator{}).Locate(t.Context(), index, " \n"); err == nil {
		t.Error("an empty issue was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (locate.Locator{}).Locate(ctx, index, "cart"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancellation", err)
	}
}

func TestResultsRepeat(t *testing.T) {
	const issue = "Cart.add fails on a price"
	index := build(t, shop)
	want := find(t, locate.Locator{}, build(t, shop), issue)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if got, err := (locate.Locator{}).Locate(t.Context(), index, issue); err != nil || !cmp.Equal(got, want) {
				t.Errorf("%v: %s", err, cmp.Diff(want, got))
			}
		})
	}
	wg.Wait()
}

func TestAResultReadsItsOwnJSON(t *testing.T) {
	want := find(t, locate.Locator{}, build(t, shop), "Cart.add fails on a price")
	data, err := json.Marshal(want)
	var got locate.Result
	err = errors.Join(err, json.Unmarshal(data, &got))
	if err != nil || len(got.Files) == 0 || !cmp.Equal(got, want) {
		t.Errorf("%v: %s", err, cmp.Diff(want, got))
	}
	if err := json.Unmarshal([]byte(`{"files": ["a.py"]}`), &got); err != nil || !cmp.Equal(got, locate.Result{Files: []locate.File{{Path: "a.py"}}}) {
		t.Errorf("paths alone: %+v, %v", got, err)
	}
}

func FuzzLocate(f *testing.F) {
	index, err := locate.Build(f.Context(), tree(shop), locate.Options{})
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		"<!-- x -->", "```", "File \"cart.py\", line 99999999999999999999, in add", "shop/cart.py:0 \xff\x00",
		strings.Repeat("a.", 50_000), strings.Repeat("Cart.add ", 200_000), strings.Repeat("<!--", 20_000),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, issue string) {
		found, _ := locate.Locator{}.Locate(t.Context(), index, issue)
		if _, err := json.Marshal(found); err != nil { // as it would be for a NaN
			t.Error(err)
		}
	})
}
