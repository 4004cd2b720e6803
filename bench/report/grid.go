package report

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
	runs := mapped(b.runs, func(r *run) gridRun { return gridRun{r.id, r.name(), r.label, r.control} })
	return grid{b.Name, runs, sortedValues(tasks)}
}
