//go:build linux

// Peers times examples/bench against smolagents and mini-swe-agent on the MBPP
// test split, and measures its memory at ten times the tasks. All three get the
// same code from an instant scripted model on loopback, and grade each answer in
// a new process. Run it from the repository's root:
//
//	go run ./bench/internal/peers
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"text/tabwriter"

	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func main() {
	source := "https://raw.githubusercontent.com/google-research/google-research/master/mbpp/sanitized-mbpp.json"
	if data := os.Getenv("AGENTSMITH_DATA"); data != "" {
		source = filepath.Join(data, "mbpp", "sanitized-mbpp.json")
	}
	var r race
	flag.StringVar(&source, "tasks", source, "sanitized MBPP, as a `file` or a URL")
	flag.IntVar(&r.workers, "workers", runtime.NumCPU(), "tasks at once")
	flag.IntVar(&r.rounds, "rounds", 3, "runs of each agent, of which the median counts")
	times := flag.Int("times", 10, "the multiple of the tasks at which to measure memory, or 0")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := r.run(ctx, source, *times); err != nil {
		log.Fatal(err)
	}
}

// A race is the setting that all agents share.
type race struct {
	workers, rounds     int
	dir, python         string
	pythonURL, shellURL string
}

// shell returns the replies of [mbppscript.Python] as mini-swe-agent takes them.
func shell(t mbppscript.Task) []string {
	const form = "THOUGHT: %s\n```mswea_bash_command\n%s\n```"
	return []string{
		fmt.Sprintf(form, "I will try it.", "cat >solution.py <<'END'\n"+t.Code+"\nEND\n\"$PYTHON\" -I -S - <<'END'\n"+t.Trial()+"\nEND"),
		fmt.Sprintf(form, "It is done.", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && cat solution.py"),
	}
}

func (r race) run(ctx context.Context, source string, times int) error {
	tasks, err := mbppscript.Load(ctx, source)
	if err != nil {
		return err
	}
	if r.dir, err = os.MkdirTemp("", "peers"); err != nil {
		return err
	}
	defer os.RemoveAll(r.dir)
	if r.python, err = install(ctx, r.dir); err != nil {
		return err
	}
	python := httptest.NewServer(providertest.Handler(mbppscript.Model(tasks, mbppscript.Python)))
	defer python.Close()
	bash := httptest.NewServer(providertest.Handler(mbppscript.Model(tasks, shell)))
	defer bash.Close()
	r.pythonURL, r.shellURL = python.URL+"/v1", bash.URL+"/v1"

	names := []string{ours, "smolagents", "mini-swe-agent"}
	laps := make([][]lap, len(names))
	for range max(r.rounds, 1) {
		for i, name := range names {
			l, err := r.lap(ctx, name, tasks)
			if err != nil {
				return err
			}
			laps[i] = append(laps[i], l)
		}
	}
	var medians []lap
	for _, all := range laps {
		slices.SortFunc(all, func(a, b lap) int { return int(a.wall - b.wall) })
		medians = append(medians, all[len(all)/2])
	}
	if times > 1 {
		l, err := r.lap(ctx, ours, multiply(tasks, times))
		if err != nil {
			return err
		}
		medians = append(medians, l)
	}
	return r.print(medians)
}

func multiply(tasks []mbppscript.Task, times int) []mbppscript.Task {
	many := slices.Repeat(tasks, times)
	for i := range many {
		many[i].ID = i + 1
	}
	return many
}

// write puts tasks in a file and returns its path.
func (r race) write(tasks []mbppscript.Task) (string, error) {
	data, err := json.Marshal(tasks)
	if err != nil {
		return "", err
	}
	path := filepath.Join(r.dir, "tasks.json")
	return path, os.WriteFile(path, data, 0o600)
}

func (r race) print(laps []lap) error {
	fmt.Printf("Scripted model, %d workers, median of %d. Ratios are times for a task, over ours.\n", r.workers, r.rounds)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Agent\tTasks\tResolved\tWall\tof which imports\tPeak RSS\tRatio\twithout imports")
	for _, l := range laps {
		base := laps[0].wall.Seconds() * float64(l.tasks) / float64(laps[0].tasks)
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1f s\t%.1f s\t%d MiB\t%.2f\t%.2f\n", l.name, l.tasks, l.Resolved,
			l.wall.Seconds(), l.Imports, l.peak>>20, l.wall.Seconds()/base, (l.wall.Seconds()-l.Imports)/base)
	}
	return table.Flush()
}
