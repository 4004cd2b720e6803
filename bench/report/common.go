package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/agentsmith/agentsmith/internal/stats"
)

// common holds the tasks on which a table or a plot sets many runs side by side:
// those that they all finished.
type common struct {
	tasks map[string]stats.Score
	// uneven reports that some run finished other tasks, or not all of these.
	uneven bool
}

// newCommon leaves out a run that would take away more than half of the tasks,
// such as a trial on a small sample, unless there is no other to compare.
func newCommon(runs []*run) common {
	if len(runs) == 0 {
		return common{}
	}
	runs = slices.Clone(runs)
	slices.SortStableFunc(runs, func(a, b *run) int { return cmp.Or(a.class()-b.class(), len(b.scores)-len(a.scores)) })
	c, most, joined := common{tasks: runs[0].scores}, len(runs[0].scores), false
	for _, r := range runs[1:] {
		if shared := c.finishedBy(r); 2*len(shared) >= most {
			c.tasks, joined = shared, true
		}
	}
	for _, r := range runs[1:] {
		if shared := c.finishedBy(r); !joined && len(shared) > 0 {
			c.tasks, joined = shared, true
		}
	}
	c.uneven = slices.ContainsFunc(runs, func(r *run) bool { return !c.covers(r) || len(r.scores) > len(c.tasks) })
	return c
}

func (c common) finishedBy(r *run) map[string]stats.Score {
	shared := maps.Clone(c.tasks)
	maps.DeleteFunc(shared, func(task string, _ stats.Score) bool { return r.scores[task].Tried == 0 })
	return shared
}

// covers reports whether r finished all the common tasks.
func (c common) covers(r *run) bool { return len(c.finishedBy(r)) == len(c.tasks) }

// narrow returns the runs with their scores on the common tasks. Unfinished
// attempts stay, to be counted apart. A run that lacks some of the tasks keeps
// its own, and is marked as standing apart.
func (c common) narrow(runs []*run) []*run {
	if !c.uneven {
		return runs
	}
	narrowed := make([]*run, len(runs))
	for i, r := range runs {
		apart := !c.covers(r)
		narrowed[i] = r.only(func(a *attempt) bool { return apart || !a.finished() || c.tasks[a.task].Tried > 0 })
		narrowed[i].apart = apart
	}
	return narrowed
}

// basis says which tasks narrowed figures rest on, unless that is all of them.
func (c common) basis() string {
	return when(c.uneven, fmt.Sprintf("Figures are for the %s that the runs finished in common.", plural(len(c.tasks), "task")))
}
