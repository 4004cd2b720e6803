package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func TestLinksResolve(t *testing.T) {
	anchors, punctuation := map[string]bool{}, regexp.MustCompile(`[^\pL\pN _-]`)
	for _, h := range pieces(t, "heading") { // as GitHub names them
		first := h.page + "#" + strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h.text), ""), " ", "-")
		anchor := first
		for n := 1; anchors[anchor]; n++ {
			anchor = fmt.Sprint(first, "-", n)
		}
		anchors[anchor] = true
	}
	check := func(from piece, target string) {
		if !anchors[target] && !inRoot(target) {
			t.Errorf("%s: there is no %s", from, target)
		}
	}
	for _, link := range pieces(t, "link") {
		if strings.HasPrefix(link.text, "#") {
			check(link, link.page+link.text)
		} else if !strings.Contains(link.text, ":") {
			check(link, path.Join(path.Dir(link.page), link.text))
		}
	}
	for _, mention := range mentionsInSources(t) {
		check(mention, mention.text)
	}
}

// mentionsInSources returns the pages that Go and Python sources name. It leaves out
// tests, whose made-up repositories have docs of their own.
func mentionsInSources(t *testing.T) (all []piece) {
	source, mention := regexp.MustCompile(`\.(go|py)$`), regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
	testenv.Check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && name != "." && (d.Name()[0] == '.' || d.Name() == "testdata") {
			return fs.SkipDir
		}
		if source.MatchString(name) && !strings.HasSuffix(name, "_test.go") {
			for i, line := range strings.Split(read(t, path.Join(root, name)), "\n") {
				for _, target := range mention.FindAllString(line, -1) {
					all = append(all, piece{page: name, line: i + 1, text: target})
				}
			}
		}
		return err
	}))
	return all
}
