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
	"os"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/internal/stats"
	"github.com/agentsmith/agentsmith/internal/tools/must"
)

func main() {
	tuned := flag.String("tuned", "django/django,sympy/sympy", "the repositories to which the weights were fitted")
	flag.Parse()
	write(os.Stdout, must.Get(read(os.Stdin)), strings.Split(*tuned, ","))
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

func write(w io.Writer, all results, tuned []string) {
	fmt.Fprintf(w, "| Tasks | Mode | %s |\n|---|---|%s\n", strings.Join(metrics, " | "), strings.Repeat("---|", len(metrics)))
	var comparisons string
	for _, part := range []string{"All", "Held out", "Tuned on"} {
		in := func(r bench.Result) bool {
			return part == "All" || slices.Contains(tuned, r.Job.Group) == (part == "Tuned on")
		}
		for _, scaffold := range append(locbench.Scaffolds(), locbench.Dense(nil, "")) {
			if cells, tasks := rates(all[scaffold.Name], in); tasks > 0 {
				fmt.Fprintf(w, "| %s, %d | %s | %s |\n", part, tasks, scaffold.Name, strings.Join(cells, " | "))
			}
		}
		for _, other := range []string{"bm25", "text"} {
			for _, metric := range []string{"file@5", "function@10"} {
				if pairs, wins := differences(all[other], all["hybrid"], in, metric); len(pairs) > 0 {
					comparisons += fmt.Sprintf("%s, %s: hybrid wins %d and loses %d against %s, p = %.2g\n",
						part, metric, wins, len(pairs)-wins, other, stats.SignFlip(pairs))
				}
			}
		}
	}
	fmt.Fprint(w, "\n", comparisons)
}

func score(r bench.Result, metric string) stats.Score {
	return stats.Score{Passed: int(r.Verdict.Metrics[metric]), Tried: 1}
}

// rates words each metric as a percentage with its 95% interval. A task whose fix
// changes no function has no metrics of functions, so the metrics' counts differ.
func rates(rows map[string]bench.Result, in func(bench.Result) bool) (cells []string, tasks int) {
	for _, metric := range metrics {
		var scores []stats.Score
		for _, r := range rows {
			if _, ok := r.Verdict.Metrics[metric]; ok && in(r) {
				scores = append(scores, score(r, metric))
			}
		}
		cell := "-"
		if e := stats.Wilson(scores); len(scores) > 0 {
			cell = fmt.Sprintf("%.1f (%.0f–%.0f)", 100*e.Value, 100*e.Low, 100*e.High)
		}
		cells, tasks = append(cells, cell), max(tasks, len(scores))
	}
	return cells, tasks
}

// differences returns the tasks that only one of a and b hits, and how many of them are b's.
func differences(a, b map[string]bench.Result, in func(bench.Result) bool, metric string) (pairs []stats.Pair, wins int) {
	for id, r := range b {
		other, ok := a[id]
		if pair := (stats.Pair{A: score(other, metric), B: score(r, metric)}); ok && in(r) && pair.A != pair.B {
			pairs, wins = append(pairs, pair), wins+pair.B.Passed
		}
	}
	return pairs, wins
}
