// Command table turns exported results of the suite locbench into the Markdown
// table of docs/localization.md.
//
//	bench export --suite locbench | go run ./bench/locbench/internal/table
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
)

func main() {
	tuned := flag.String("tuned", "django/django,sympy/sympy", "the repositories to which the weights were fitted")
	flag.Parse()
	log.SetFlags(0)
	all, err := read(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	write(os.Stdout, all, strings.Split(*tuned, ","))
}

var metrics = []string{"file@1", "file@3", "file@5", "function@5", "function@10"}

// results holds each scaffold's result for each task.
type results map[string]map[string]bench.Result

func read(r io.Reader) (results, error) {
	all := results{}
	for dec := json.NewDecoder(r); dec.More(); {
		var result bench.Result
		if err := dec.Decode(&result); err != nil {
			return nil, err
		}
		job := result.Job
		if _, again := all[job.Scaffold][job.TaskID]; again || result.Verdict.Status == bench.Error {
			return nil, fmt.Errorf("%s on %s is an error, or has several results: export one finished run", job.Scaffold, job.TaskID)
		}
		if all[job.Scaffold] == nil {
			all[job.Scaffold] = map[string]bench.Result{}
		}
		all[job.Scaffold][job.TaskID] = result
	}
	return all, nil
}

// A part is some of the tasks.
type part struct {
	name string
	has  func(repo string) bool
}

func write(w io.Writer, all results, tuned []string) {
	parts := []part{
		{"All", func(string) bool { return true }},
		{"Held out", func(repo string) bool { return !slices.Contains(tuned, repo) }},
		{"Tuned on", func(repo string) bool { return slices.Contains(tuned, repo) }},
	}
	fmt.Fprintf(w, "| Tasks | Mode | %s |\n|---|---|%s\n", strings.Join(metrics, " | "), strings.Repeat("---|", len(metrics)))
	for _, p := range parts {
		for _, scaffold := range append(locbench.Scaffolds(), locbench.Dense(nil, "")) {
			var cells []string
			tasks := 0
			for _, metric := range metrics {
				hits, n := count(all[scaffold.Name], p, metric)
				cells, tasks = append(cells, wilson(hits, n)), max(tasks, n)
			}
			if tasks > 0 {
				fmt.Fprintf(w, "| %s, %d | %s | %s |\n", p.name, tasks, scaffold.Name, strings.Join(cells, " | "))
			}
		}
	}
	fmt.Fprintln(w)
	for _, p := range parts {
		for _, other := range []string{"bm25", "text"} {
			for _, metric := range []string{"file@5", "function@10"} {
				if wins, losses := compare(all["hybrid"], all[other], p, metric); wins+losses > 0 {
					fmt.Fprintf(w, "%s, %s: hybrid wins %d and loses %d against %s, p = %.2g\n", p.name, metric, wins, losses, other, signTest(wins, losses))
				}
			}
		}
	}
}

func count(rows map[string]bench.Result, p part, metric string) (hits, n int) {
	for _, r := range rows {
		if hit, ok := r.Verdict.Metrics[metric]; ok && p.has(r.Job.Group) {
			hits, n = hits+int(hit), n+1
		}
	}
	return hits, n
}

// compare counts the tasks that only a hits, and that only b does.
func compare(a, b map[string]bench.Result, p part, metric string) (wins, losses int) {
	for id, mine := range a {
		theirs, ok := b[id]
		switch lead := mine.Verdict.Metrics[metric] - theirs.Verdict.Metrics[metric]; {
		case !ok || !p.has(mine.Job.Group):
		case lead > 0:
			wins++
		case lead < 0:
			losses++
		}
	}
	return wins, losses
}

// wilson words a percentage with its 95% Wilson interval.
func wilson(hits, n int) string {
	const z = 1.959964
	if n == 0 {
		return "-"
	}
	k, total := float64(hits), float64(n)
	centre, half := k+z*z/2, z*math.Sqrt(k*(total-k)/total+z*z/4)
	return fmt.Sprintf("%.1f (%.0f–%.0f)", 100*k/total, 100*max(centre-half, 0)/(total+z*z), 100*(centre+half)/(total+z*z))
}

// signTest returns the two-sided chance of so uneven a split among equals.
func signTest(wins, losses int) float64 {
	n := wins + losses
	chance, tail := math.Pow(0.5, float64(n)), 0.0
	for k := range min(wins, losses) + 1 {
		tail += chance
		chance *= float64(n-k) / float64(k+1)
	}
	return min(2*tail, 1)
}
