package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"iter"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed narrow.css
	narrowStyle string
	//go:embed page.js
	pageScript string
	//go:embed grid.js
	gridScript string
	//go:embed trace.js
	traceScript string
	//go:embed address.js
	addressScript string
)

// HTML writes a report as one page that needs no other file and no network: the
// tables, the score against cost, a grid of tasks and runs, and every trajectory.
// If it cannot read results it writes nothing.
func HTML(w io.Writer, results iter.Seq2[bench.Result, error], opts Options) error {
	var traces archive
	boards, err := collect(results, traces.add)
	if err != nil {
		return err
	}
	traces.flush()
	tmpl, err := template.New("page").Funcs(template.FuncMap{"percent": percent}).Parse(pageSource)
	if err != nil {
		return err
	}
	script := strings.ReplaceAll(pageScript+gridScript+traceScript+addressScript, "\r\n", "\n") // as a browser hashes it
	hash := sha256.Sum256([]byte(script))
	p := page{
		Title: opts.title(), Style: template.CSS(pageStyle + narrowStyle), Script: template.JS(script),
		ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	for _, b := range boards {
		p.Boards = append(p.Boards, boardView{b.name, b.summary(), b.headline(), b.cautions(), b.tables(), b.plots()})
		p.Grids = append(p.Grids, b.grid())
	}
	out := bufio.NewWriter(w)
	if err := tmpl.Execute(out, p); err != nil {
		return err
	}
	// The traces come last, so that the rest shows while they load. Base64 needs no escaping.
	for _, c := range traces.Chunks {
		fmt.Fprintf(out, "<script type=\"text/plain\" data-end=\"%d\">%s</script>\n", c.End, c.Data)
	}
	fmt.Fprint(out, "</body>\n</html>\n")
	return out.Flush()
}

type page struct {
	Title, ScriptHash string
	Style             template.CSS
	Script            template.JS
	Boards            []boardView
	Grids             []grid
}

type boardView struct {
	Name, Summary, Headline string
	Cautions                []string
	Tables                  []*table
	Plots                   []plot
}
