package docs

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

const module = "github.com/agentsmith/agentsmith"

var root, _ = filepath.Abs("../../..")

// A piece is a part of a page. Its kind is heading, link, span, or ``` and a language.
type piece struct {
	page       string
	line       int
	kind, text string
	section    string // the heading above it, of level 3 at most
}

func (p piece) String() string { return fmt.Sprintf("%s:%d", p.page, p.line) }

// pieces returns those of some kinds from all pages, or all if no kind is given.
func pieces(t *testing.T, kinds ...string) (all []piece) {
	pages, err := filepath.Glob(root + "/docs/*.md")
	testenv.Check(t, err)
	for _, page := range append(pages, root+"/README.md", root+"/CONTRIBUTING.md", root+"/CHANGELOG.md") {
		all = append(all, parse(page[len(root)+1:], []byte(read(t, page)))...)
	}
	all = slices.DeleteFunc(all, func(p piece) bool { return kinds != nil && !slices.Contains(kinds, p.kind) })
	if len(all) == 0 {
		t.Fatalf("no page has any of %q", kinds)
	}
	return all
}

func parse(page string, source []byte) (all []piece) {
	var section string
	add := func(offset int, kind, text string) {
		all = append(all, piece{page, 1 + bytes.Count(source[:offset], []byte("\n")), kind, text, section})
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			if n.Level <= 3 {
				section = plain(n, source)
			}
			add(n.Pos(), "heading", plain(n, source))
		case *ast.Link:
			add(n.Pos(), "link", string(n.Destination))
		case *ast.Image:
			add(n.Pos(), "link", string(n.Destination))
		case *ast.CodeSpan:
			add(n.Pos(), "span", plain(n, source))
		case *ast.FencedCodeBlock:
			add(n.Lines().At(0).Start, "```"+string(n.Language(source)), string(n.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	})
	return all
}

// plain returns a node's text without its markup.
func plain(node ast.Node, source []byte) (s string) {
	if n, ok := node.(*ast.Text); ok {
		return string(n.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		s += plain(child, source)
	}
	return s
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testenv.Check(t, err)
	return string(data)
}

// inRoot reports whether the checkout has a path.
func inRoot(path string) bool {
	_, err := os.Stat(filepath.Join(root, path))
	return err == nil
}

// goCommand runs go at the module's root, such that it can use what was compiled for this test.
func goCommand(t *testing.T, verb string, args ...string) string {
	t.Helper()
	info, ok := debug.ReadBuildInfo()
	race := ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	cmd := exec.Command("go", append([]string{verb, fmt.Sprint("-race=", race)}, args...)...)
	cmd.Dir, cmd.Stderr = root, t.Output()
	out, err := cmd.Output()
	testenv.Check(t, err)
	return string(out)
}
