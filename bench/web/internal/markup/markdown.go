package markup

import (
	"bytes"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/agentsmith/agentsmith/internal/show"
)

// maxMarkdown is the most that is parsed. Nested brackets take a parser quadratic time.
const maxMarkdown = 64 << 10

// Prose renders what a person or a model has typed as Markdown, with its line breaks.
// HTML in it stays text, and no link can be followed. A text in which a traceback has been
// pasted without a fence is not meant as Markdown, and is shown as it is.
func Prose(text string) template.HTML {
	if traceback.MatchString(text) && !strings.Contains(text, "```") {
		return Verbatim(text)
	}
	return render(text, func(string) string { return "" }, html.WithHardWraps())
}

var traceback = regexp.MustCompile(`(?m)^\s*(File ".*", line \d|at .*:\d+\)?$|goroutine \d+ \[)`)

// Verbatim shows a text as it is.
func Verbatim(text string) template.HTML {
	return template.HTML(`<pre class="wrap">` + template.HTMLEscapeString(show.Plain(text)) + "</pre>")
}

// Document is [Prose] for a file. Its links lead to the address that link gives for
// each, or nowhere if that is empty.
func Document(text string, link func(target string) string) template.HTML {
	return render(text, link)
}

func render(text string, link func(string) string, options ...renderer.Option) template.HTML {
	text = show.Plain(text)
	own := util.Prioritized(&untrusted{link, time.Now().Add(patience)}, 0)
	// The style attribute, by which cells are otherwise aligned, is against the page's policy.
	tables := extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	emphasis := parser.NewEmphasisParser()
	md := goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser(), emphasis)...),
			parser.WithInlineParsers(util.Prioritized(asterisks{emphasis}, 500)),
			parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(), util.Prioritized(fullTables{}, 200))...),
			parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)))),
		goldmark.WithExtensions(extension.Strikethrough),
		goldmark.WithRendererOptions(append(options, renderer.WithNodeRenderers(own, util.Prioritized(tables, 500)))...))
	var out bytes.Buffer
	if len(text) > maxMarkdown || md.Convert([]byte(text), &out) != nil {
		return Verbatim(text)
	}
	return template.HTML(out.String())
}

// asterisks is emphasis without underscores, so that __init__.py keeps its name.
type asterisks struct{ parser.InlineParser }

func (asterisks) Trigger() []byte { return []byte{'*'} }

// without takes parsers out of a list. Without those of HTML, List<String> is text and not a tag to drop.
func without(all []util.PrioritizedValue, unwanted ...any) []util.PrioritizedValue {
	return slices.DeleteFunc(all, func(p util.PrioritizedValue) bool { return slices.Contains(unwanted, p.Value) })
}

// fullTables reads a paragraph as a table only if it has a byte for each cell. The parser
// pads short rows, so 18 KB could otherwise become nine million cells.
type fullTables struct{}

func (fullTables) Transform(node *ast.Paragraph, reader text.Reader, context parser.Context) {
	size, columns := 0, 0
	for _, line := range node.Lines().Sliced(0, node.Lines().Len()) {
		size, columns = size+line.Len(), max(columns, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	if columns*node.Lines().Len() <= size {
		extension.NewTableParagraphTransformer().Transform(node, reader, context)
	}
}

// untrusted renders the nodes that would load or lead somewhere, and code.
type untrusted struct {
	link     func(string) string
	deadline time.Time // for highlighting
}

func (u *untrusted) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return u.reference(w, string(n.(*ast.Link).Destination), "link", entering)
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return u.reference(w, string(n.(*ast.Image).Destination), "link image", entering)
	})
	r.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			template.HTMLEscape(w, n.(*ast.AutoLink).Label(source))
		}
		return ast.WalkContinue, nil
	})
	r.Register(ast.KindFencedCodeBlock, u.code)
}

// reference writes one end of a link. One that leads nowhere shows its target to the pointer.
func (u *untrusted) reference(w util.BufWriter, target, class string, entering bool) (ast.WalkStatus, error) {
	target = strings.ToValidUTF8(target[:min(len(target), 300)], "") // one definition can serve thousands of links
	begin, end := `<span class="`+class+`" title="`+template.HTMLEscapeString(target)+`">`, "</span>"
	if address := u.link(target); address != "" {
		begin, end = `<a class="`+class+`" href="`+template.HTMLEscapeString(address)+`">`, "</a>"
	}
	if !entering {
		begin = end
	}
	_, err := w.WriteString(begin)
	return ast.WalkContinue, err
}

func (u *untrusted) code(w util.BufWriter, source []byte, n ast.Node, entering bool) (_ ast.WalkStatus, err error) {
	if entering {
		block := n.(*ast.FencedCodeBlock)
		lexer := lexers.Fallback
		if language := string(block.Language(source)); language != "" && time.Now().Before(u.deadline) { // an unknown name is slow to look up
			lexer = lexers.Get(language)
		}
		_, err = w.WriteString("<pre><code>" + string(join(highlight(lexer, string(block.Lines().Value(source)), u.deadline))) + "</code></pre>\n")
	}
	return ast.WalkSkipChildren, err
}
