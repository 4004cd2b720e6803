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
	//go:embed page.js
	pageScript string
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
	script := strings.ReplaceAll(pageScript, "\r\n", "\n") // as a browser hashes it
	hash := sha256.Sum256([]byte(script))
	p := page{
		Title: opts.title(), Style: template.CSS(pageStyle), Script: template.JS(script),
		ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	for _, b := range boards {
		p.Boards = append(p.Boards, boardView{b.name, b.summary(), b.cautions(), b.tables(), b.plots()})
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
	Name, Summary string
	Cautions      []string
	Tables        []*table
	Plots         []plot
}

// A grid is the data from which the page draws tasks against runs.
type grid struct {
	Runs  []gridRun  `json:"runs"`
	Tasks []gridTask `json:"tasks"`
}

type gridRun struct {
	Name    string `json:"name"`
	Label   string `json:"label,omitempty"`
	Control bool   `json:"control,omitempty"`
}

type gridTask struct {
	ID    string `json:"id"`
	Group string `json:"group,omitempty"`
	// Cells holds the attempts of each run.
	Cells [][]gridMark `json:"cells"`
}

type gridMark struct {
	Status     bench.Status `json:"s,omitempty"`
	Trace      int          `json:"t"`
	Repeat     int          `json:"r,omitempty"`
	Flagged    bool         `json:"f,omitempty"`
	FalseClaim bool         `json:"c,omitempty"`
}

func (b *board) grid() grid {
	var g grid
	rows := map[string]int{}
	for i, id := range b.taskIDs() {
		rows[id], g.Tasks = i, append(g.Tasks, gridTask{ID: id, Cells: make([][]gridMark, len(b.runs))})
	}
	for i, r := range b.runs {
		g.Runs = append(g.Runs, gridRun{r.name(), r.label(), r.control()})
		for _, a := range r.attempts {
			task := &g.Tasks[rows[a.task]]
			task.Group = a.group
			task.Cells[i] = append(task.Cells[i], gridMark{a.status, a.trace, a.repeat, len(a.flags) > 0, a.falseClaim()})
		}
	}
	return g
}
