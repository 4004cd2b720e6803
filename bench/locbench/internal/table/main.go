// Command table turns exported results of the suite locbench into the Markdown
// tables of docs/localization-figures.md. Each file is one set of tasks, and gives
// it its name.
//
//	bench export --db Go.db --output Go.jsonl
//	go run ./bench/locbench/internal/table Go.jsonl Rust.jsonl
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/internal/stats"
	"github.com/agentsmith/agentsmith/internal/tools/must"
)

func main() {
	fmt.Printf("| Tasks | Mode | %s |\n|---|---|%s\n", strings.Join(metrics, " | "), strings.Repeat("---|", len(metrics)))
	comparisons := "\n"
	for _, file := range os.Args[1:] {
		name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		comparisons += write(os.Stdout, name, must.Get(read(bytes.NewReader(must.Get(os.ReadFile(file))))))
	}
	fmt.Print(comparisons)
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

// write writes a row for each scaffold, and returns the paired tests in words.
func write(w io.Writer, name string, all results) (comparisons string) {
	for _, scaffold := range append(locbench.Scaffolds(), locbench.Dense(nil, "")) {
		if cells, counts := rates(all[scaffold.Name]); counts[0] > 0 {
			fmt.Fprintf(w, "| %s, %d and %d | `%s` | %s |\n", name, counts[0], counts[len(counts)-1], scaffold.Name, strings.Join(cells, " | "))
		}
	}
	for _, other := range []string{"bm25", "text"} {
		for _, metric := range []string{"file@5", "function@10"} {
			if pairs, wins := differences(all[other], all["hybrid"], metric); len(pairs) > 0 {
				comparisons += fmt.Sprintf("%s, %s: hybrid wins %d and loses %d against %s, p = %.2g\n",
					name, metric, wins, len(pairs)-wins, other, stats.SignFlip(pairs))
			}
		}
	}
	return comparisons
}

func score(r bench.Result, metric string) stats.Score {
	return stats.Score{Passed: int(r.Verdict.Metrics[metric]), Tried: 1}
}

// rates words each metric as a percentage with its 95% interval. A task whose fix
// changes no function has no metrics of functions, so the metrics' counts differ.
func rates(rows map[string]bench.Result) (cells []string, counts []int) {
	for _, metric := range metrics {
		var scores []stats.Score
		for _, r := range rows {
			if _, ok := r.Verdict.Metrics[metric]; ok {
				scores = append(scores, score(r, metric))
			}
		}
		cell := "-"
		if e := stats.Wilson(scores); len(scores) > 0 {
			cell = fmt.Sprintf("%.1f (%.0f–%.0f)", 100*e.Value, 100*e.Low, 100*e.High)
		}
		cells, counts = append(cells, cell), append(counts, len(scores))
	}
	return cells, counts
}

// differences returns the tasks that only one of a and b hits, and how many of them are b's.
func differences(a, b map[string]bench.Result, metric string) (pairs []stats.Pair, wins int) {
	for id, r := range b {
		other, ok := a[id]
		if pair := (stats.Pair{A: score(other, metric), B: score(r, metric)}); ok && pair.A != pair.B {
			pairs, wins = append(pairs, pair), wins+pair.B.Passed
		}
	}
	return pairs, wins
}
