package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/stats"
)

// alpha is the chance of a false finding that a report accepts.
const alpha = 0.05

// A pair sets run b against run a on the tasks that both finished. Its Comparison has
// the counts and the test; [pair.comparison] adds the rest.
type pair struct {
	Comparison
	a, b   *run
	differ []string // the names of settings
	gain   float64
}

func newPair(a, b *run) *pair {
	p := &pair{a: a, b: b, differ: differences(a, b)}
	p.Comparison = Comparison{Test: "exact McNemar test", Won: []string{}, Lost: []string{}, LeftOut: []string{}} // no null in JSON
	var scores []stats.Pair
	ids := taskIDs(a, b)
	for _, task := range sortedKeys(ids) {
		if !p.shares(task) {
			p.LeftOut = append(p.LeftOut, ids[task])
			continue
		}
		s := stats.Pair{A: a.scores[task], B: b.scores[task]}
		scores = append(scores, s)
		if s.A.Tried+s.B.Tried > 2 {
			p.Test = "exact sign-flip test over tasks"
		}
		if s.Gain() > 0 {
			p.Won = append(p.Won, ids[task])
		} else if s.Gain() < 0 {
			p.Lost = append(p.Lost, ids[task])
		}
	}
	gain := stats.Difference(scores)
	p.gain, p.Low, p.High = gain.Value, gain.Low, gain.High
	p.Tasks, p.P = len(scores), stats.SignFlip(scores)
	return p
}

func (p *pair) shares(task string) bool {
	return p.a.scores[task].Tried > 0 && p.b.scores[task].Tried > 0
}

// shared returns what r, which is one of p's runs, did on their shared tasks.
func (p *pair) shared(r *run) *run {
	return r.only(func(a *attempt) bool { return p.shares(a.task) })
}

// gaps counts the tasks that r, which is one of p's runs, did not finish, by the
// reason. A task with several attempts counts once: as an error if any is one, or
// else as skipped if any is.
func (p *pair) gaps(r *run) string {
	reasons := map[string]bench.Status{}
	for _, a := range r.done {
		if reasons[a.task] != bench.Error {
			reasons[a.task] = a.Status
		}
	}
	counts := map[bench.Status]int{}
	for task := range taskIDs(p.a, p.b) {
		counts[reasons[task]] += count(r.scores[task].Tried == 0)
	}
	return unfinished(counts)
}

// why says for each run, under the name given, why tasks are left out.
func (p *pair) why(a, b string) string {
	inA, inB := p.gaps(p.a), p.gaps(p.b)
	return join("; ", when(inB != "", b+": "+inB), when(inA != "", a+": "+inA))
}

// adjust drops the pairs that share no task, and corrects the p-values of the
// others for their number.
func adjust(pairs []*pair) []*pair {
	pairs = filter(pairs, func(p *pair) bool { return p.Tasks > 0 })
	adjusted := stats.Holm(mapped(pairs, func(p *pair) float64 { return p.P }))
	for _, p := range pairs {
		p.Adjusted = adjusted[p.P]
	}
	return pairs
}

// findPairs returns the first two runs, and those that differ in model, scaffold or
// settings alone. A run with no such partner is set against the leader.
func (b *board) findPairs() (pairs []*pair) {
	runs := b.contenders()
	for i, r := range runs {
		partners := filter(runs, func(other *run) bool { return i == 1 && other == runs[0] || factors(differences(r, other)) == 1 })
		if len(partners) == 0 {
			partners = runs[:1]
		}
		for _, other := range partners {
			if other.number < r.number { // so that each pair comes once, with the better run as B
				pairs = append(pairs, newPair(r, other))
			}
		}
	}
	slices.SortStableFunc(pairs, func(p, q *pair) int { return p.b.number - q.b.number })
	return adjust(pairs)
}

// names returns the shortest names that tell p's runs apart in a sentence.
func (p *pair) names() (a, b string) {
	switch {
	case slices.Equal(p.differ, []string{keyModel}):
		return p.a.job.Model, p.b.job.Model
	case slices.Equal(p.differ, []string{keyScaffold}):
		return p.a.job.Scaffold, p.b.job.Scaffold
	case p.a.name() == p.b.name(): // as in two databases
		return "A", "B"
	}
	return p.a.name(), p.b.name()
}

func (p *pair) finding() string {
	a, b := p.names()
	switch {
	case p.Adjusted >= alpha:
		return "could be chance"
	case p.gain > 0:
		return b + " is better"
	}
	return a + " is better"
}

// confounded says why the difference cannot be put down to one change, if so.
func (p *pair) confounded() string {
	switch {
	case len(p.differ) == 0:
		return "no setting differs, so any difference is due to chance or to something that was not recorded"
	case slices.Contains(p.differ, keyModel) && slices.Contains(p.differ, keyScaffold):
		return "both model and scaffold differ, so the difference cannot be attributed to either"
	case slices.Contains(p.differ, keyDataHash):
		return "the data differ, so the same id may refer to different tasks"
	}
	return when(len(p.differ) > 1, "several settings differ, so the difference cannot be attributed to one of them")
}

// Headline sets the first run against the second, or says why it cannot.
func (b *board) Headline() string {
	runs := b.tried() // those without a score come last
	switch {
	case len(runs) == 0:
		return ""
	case len(runs[0].finished) == 0:
		return "No run has finished a task, so there is nothing to compare."
	case len(runs) == 1:
		return fmt.Sprintf("%s resolved %s of the %s that it finished. On those tasks, it %s. There is no second run to compare.",
			runs[0].numbered(), flaggedRate(runs[0]), clip.Count(len(runs[0].scores), "task"), costClause(runs[0]))
	}
	p := newPair(runs[1], runs[0])
	why := p.why(p.a.brief(), p.b.brief())
	if p.Tasks == 0 {
		return fmt.Sprintf("%s and %s cannot be compared: there is no task that both finished (%s).", p.b.numbered(), p.a.numbered(), why)
	}
	p, _ = lo.Find(b.pairs(), func(q *pair) bool { return q.a == p.a && q.b == p.b }) // with its adjusted p-value
	return join(" ", p.rates(p.a.numbered(), p.b.numbered()), p.verdict(), p.costs(),
		when(len(p.LeftOut) > 0, fmt.Sprintf("Left out: %s (%s).", clip.Count(len(p.LeftOut), "task"), why)))
}

// rates says in a sentence how p's runs did, under the names given.
func (p *pair) rates(a, b string) string {
	return fmt.Sprintf("%s resolved %s and %s resolved %s of the %s that both finished.",
		b, flaggedRate(p.shared(p.b)), a, flaggedRate(p.shared(p.a)), clip.Count(p.Tasks, "task"))
}

// costs says in a sentence what p's runs cost on their shared tasks.
func (p *pair) costs() string {
	a, b := p.names()
	ofA, ofB := costClause(p.shared(p.a)), costClause(p.shared(p.b))
	if ofA == unknownCost && ofB == unknownCost {
		return "The cost of both is unknown."
	}
	if ofA == ofB {
		return "On those tasks, each " + ofA + "."
	}
	return fmt.Sprintf("On those tasks, %s %s and %s %s.", b, ofB, a, ofA)
}

const unknownCost = "had an unknown cost"

// costClause says what r's finished attempts cost. It counts them if there are
// repeats, of which another run may have fewer.
func costClause(r *run) string {
	switch u := r.usage; {
	case u.Local():
		return "ran locally" + when(u.Dollars == nil, " at an unknown cost")
	case u.Dollars == nil && r.model() == "" && r.tokens() == 0:
		return "called no model"
	case u.Dollars == nil:
		return unknownCost
	default:
		return "cost " + estimated(u) + dollars(*u.Dollars) + when(len(r.finished) > len(r.scores), " in "+clip.Count(len(r.finished), "attempt"))
	}
}

func flaggedRate(r *run) string {
	return percent(r.rate.Value) + when(r.flagged > 0, fmt.Sprintf(" (%d flagged)", r.flagged))
}

// verdict says in a sentence whether b's lead is real.
func (p *pair) verdict() string {
	if lead(p.b, p.a) == 0 {
		return fmt.Sprintf("These tasks show no difference, but do not rule one out (95%% interval %s to %s points).", points(p.Low), points(p.High))
	}
	return fmt.Sprintf("The difference of %s points %s (95%% interval %s to %s, %s).",
		points(p.gain), cmp.Or(when(p.Adjusted < alpha, "is statistically significant"), "could be chance"),
		points(p.Low), points(p.High), when(p.Adjusted != p.P, "adjusted ")+pStatement(p.Adjusted))
}

func (b *board) comparisons() *table {
	const note = "The first run's resolve rate minus the second's, on the tasks that both finished, in percentage points with a 95% interval. " +
		"Won–lost counts the tasks on which the first did better and worse. p is from the exact McNemar test, or from the sign-flip test if there are repeats. " +
		"A run is called better if p is below 0.05 after Holm's adjustment for the number of pairs."
	return fill(table{ID: "pairs", Title: "Paired differences", Note: note}, b.pairs(), 2, func(row *row, p *pair) {
		won, lost := len(p.Won), len(p.Lost)
		row.add("Run", runCell(p.b))
		row.add("Compared with", runCell(p.a))
		row.add("Differ in", cell{Text: cmp.Or(clip.List(p.differ, 4), "nothing"), Aside: p.confounded(), Alert: p.confounded() != "", Left: true})
		row.add("Difference", number(points(p.gain), p.gain).with(points(p.Low)+" to "+points(p.High)))
		row.add("Won–lost", number(fmt.Sprintf("%d–%d", won, lost), float64(won-lost)).with(fmt.Sprint("of ", p.Tasks)))
		row.add("Left out", unless(len(p.LeftOut) == 0, trouble(len(p.LeftOut)).with(p.why(p.a.brief(), p.b.brief()))))
		row.add("p", number(pValue(p.P), p.P))
		row.add("Adjusted p", unless(len(b.pairs()) == 1, number(pValue(p.Adjusted), p.Adjusted)))
		row.add("Finding", cell{Text: p.finding(), Left: true, Heat: when(p.Adjusted < alpha, "0.5")})
	})
}
