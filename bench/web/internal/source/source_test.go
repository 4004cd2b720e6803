package source_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/bench/web/internal/source"
)

func Example() {
	tree, err := source.OfProject(project.Files{"shop/tax.py": "RATE = 19\n\n\ndef Tax(cents):\n    return cents * RATE // 100\n"})
	if err != nil {
		log.Fatal(err)
	}
	found, err := tree.Search(context.Background(), "tax")
	fmt.Println(found.Names, found.Files[0].Lines, err)
	// Output: [shop/tax.py] [{4 def  Tax (cents):}] <nil>
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	text := func(data string) (string, error) {
		return source.Tree{FS: fstest.MapFS{"a": {Data: []byte(data)}}}.Text("a")
	}
	for data, want := range map[string]string{
		"é\r\nb\r\n": "é\nb\n", "\ufeffé\n": "é\n", "\xff\xfe\xe9\x00\r\x00\n\x00": "é\n", "\xe9\n": "\uFFFD\n", "a\rb\r": "a\nb\n", "# a\rrun()\n": "# a␍run()\n",
	} {
		if got, err := text(data); got != want || err != nil {
			t.Errorf("%q reads %q, %v", data, got, err)
		}
	}
	for data, want := range map[string]error{"\x89PNG\x00": source.ErrBinary, strings.Repeat("a", 1<<20+1): source.ErrLarge} {
		if _, err := text(data); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestSearchIsBoundedAndSaysWhatItLeftOut(t *testing.T) {
	files := fstest.MapFS{"0long": {Data: []byte(strings.Repeat("İ", 500) + "a.b(" + strings.Repeat("é", 500))}}
	for i := range 120 {
		files[fmt.Sprint("f", i)] = &fstest.MapFile{Data: []byte(strings.Repeat("A.B(\naxb(\n", 10))}
	}
	found, err := source.Tree{FS: files}.Search(t.Context(), "a.b(")
	if err != nil || found.AllFiles != 121 || len(found.Files) != 100 || len(found.Files[1].Lines) != 8 || found.Files[1].More != 2 {
		t.Fatalf("got %+v, %v", found, err)
	}
	if got, want := found.Files[0].Lines[0], (source.Match{Number: 1, Before: strings.Repeat("İ", 60), Text: "a.b(", After: strings.Repeat("é", 60)}); got != want {
		t.Errorf("got %v", got)
	}
}
