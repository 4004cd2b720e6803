package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"iter"
	"slices"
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
	boards, err := collect(results, &traces)
	if err != nil {
		return err
	}
	traces.flush()
	for _, b := range boards {
		b.cutoffs = opts.Cutoffs
	}
	tmpl := template.Must(template.New("page").Funcs(template.FuncMap{"percent": percent}).Parse(pageSource))
	out := bufio.NewWriter(w)
	err = tmpl.Execute(out, map[string]any{
		"Title": opts.title(), "Style": template.CSS(pageStyle + narrowStyle), "Script": template.JS(script()),
		"Policy": policy(), "Home": opts.Home, "Boards": boards, "Grids": mapped(boards, (*board).grid),
	})
	if err != nil {
		return err
	}
	// The traces come last, so that the rest shows while they load, and after their
	// images, so that one which has loaded is whole.
	for _, chunk := range slices.Concat(traces.images.elements, traces.chunks) {
		fmt.Fprint(out, chunk)
	}
	fmt.Fprint(out, "</body>\n</html>\n")
	return out.Flush()
}

// script returns the page's one script, with the line ends that a browser hashes.
func script() string {
	return strings.ReplaceAll(pageScript+gridScript+traceScript+addressScript, "\r\n", "\n")
}

// policy returns the page's content security policy. It lets only the page's own script
// run, so no text from a result can, even if it were to get past the escaping.
func policy() string {
	hash := sha256.Sum256([]byte(script()))
	return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-" +
		base64.StdEncoding.EncodeToString(hash[:]) + "'; base-uri 'none'; form-action 'none'"
}

// A grid is the data from which the page draws tasks against runs.
type grid struct {
	Suite string      `json:"suite"`
	Runs  []gridRun   `json:"runs"`
	Tasks []*gridTask `json:"tasks"`
}

type gridRun struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Label   string `json:"label,omitempty"`
	Control bool   `json:"control,omitempty"`
	// Place is the number on the leaderboard, or a dash for a run without a score.
	Place string `json:"place"`
}

type gridTask struct {
	ID    string `json:"id"`
	Group string `json:"group,omitempty"`
	// Cells holds the attempts of each run.
	Cells [][]*attempt `json:"cells"`
}

func (b *board) grid() grid {
	tasks := map[string]*gridTask{}
	for i, r := range b.runs {
		for _, a := range r.attempts {
			if tasks[a.task] == nil {
				tasks[a.task] = &gridTask{ID: a.id, Cells: make([][]*attempt, len(b.runs))}
			}
			tasks[a.task].Group = a.group
			tasks[a.task].Cells[i] = append(tasks[a.task].Cells[i], a)
		}
	}
	runs := mapped(b.runs, func(r *run) gridRun {
		return gridRun{r.id, r.name(), r.label, r.control, cmp.Or(when(r.unranked, absent), fmt.Sprint(r.number))}
	})
	return grid{b.Name, runs, sortedValues(tasks)}
}
