package search_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/search"
)

func Example() {
	texts := []string{"def render_page(template)", "def parseHTTPDate(header)", "def format_date(day)"}
	var docs []search.Bag
	for _, text := range texts {
		docs = append(docs, search.NewBag(text))
	}
	scores := search.BM25(search.NewBag("Parsing dates fails"), docs)
	for _, i := range search.Top(scores, 5) {
		fmt.Println(texts[i])
	}
	// Output:
	// def parseHTTPDate(header)
	// def format_date(day)
}

func ExampleFuse() {
	byWords, byMeaning := []int{0, 1}, []int{2, 1}
	fmt.Println(search.Top(search.Fuse(3, byWords, byMeaning), 3))
	// Output: [1 0 2]
}
