package report

import "github.com/agentsmith/agentsmith/bench"

// A grid is the data from which the page draws tasks against runs.
type grid struct {
	Suite string     `json:"suite"`
	Runs  []gridRun  `json:"runs"`
	Tasks []gridTask `json:"tasks"`
}

type gridRun struct {
	ID      string `json:"id"`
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

// A gridMark has short names, because a page holds thousands.
type gridMark struct {
	Status     bench.Status `json:"s,omitempty"`
	Link       string       `json:"k,omitempty"`
	Trace      int          `json:"t"`
	Repeat     int          `json:"r,omitempty"`
	Flags      []string     `json:"f,omitempty"`
	FalseClaim bool         `json:"c,omitempty"`
}

func (b *board) grid() grid {
	g := grid{Suite: b.name}
	rows := map[string]int{}
	for task, id := range sorted(taskIDs(b.runs...)) {
		rows[task] = len(g.Tasks)
		g.Tasks = append(g.Tasks, gridTask{ID: id, Cells: make([][]gridMark, len(b.runs))})
	}
	for i, r := range b.runs {
		g.Runs = append(g.Runs, gridRun{r.id, r.name(), r.label(), r.control()})
		for _, a := range r.attempts {
			task := &g.Tasks[rows[a.task]]
			task.Group = a.group
			task.Cells[i] = append(task.Cells[i], gridMark{a.status, a.link, a.trace, a.repeat, a.flags, a.falseClaim()})
		}
	}
	return g
}
