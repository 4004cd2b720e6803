//go:build linux

// Peers times examples/bench against smolagents and mini-swe-agent on the MBPP
// test split, and measures its memory at ten times the tasks. All three get the
// same code from an instant scripted model on loopback, and grade each answer in
// a new process. Task 123 is left out for all; see [slowTask]. Run it from the repository's root:
//
//	go run ./bench/internal/peers
package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/agentsmith/agentsmith/internal/cachedir"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

const ours = "agentsmith"

// slowTask has a reference that computes for seconds, so it would time the interpreter
// and the number of runs of its asserts, and not the harness.
const slowTask = 123

var (
	//go:embed peer.py
	peer string
	//go:embed requirements.txt
	requirements string
)

func main() {
	source := "https://raw.githubusercontent.com/google-research/google-research/master/mbpp/sanitized-mbpp.json"
	if data := os.Getenv("AGENTSMITH_DATA"); data != "" {
		source = filepath.Join(data, "mbpp", "sanitized-mbpp.json")
	}
	var b benchmark
	flag.StringVar(&source, "tasks", source, "sanitized MBPP, as a `file` or a URL")
	flag.IntVar(&b.workers, "workers", runtime.NumCPU(), "tasks at once")
	flag.IntVar(&b.rounds, "rounds", 3, "runs of each agent, of which the median counts")
	flag.IntVar(&b.times, "times", 10, "the multiple of the tasks at which to measure memory, or 0")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b.run(ctx, source)
}

// A benchmark is the setting that all agents share.
type benchmark struct {
	workers, rounds, times int
	dir                    string
	commands               map[string][]string // by agent; each reads tasks.json in dir
}

// A measurement is one agent's run over the tasks, from the start of its process.
type measurement struct {
	name  string
	tasks int
	// There is no CPU time, since that of a process which ends with its sandbox
	// is counted for no parent.
	wall time.Duration
	peak int64 // of the largest process

	Resolved int
	Imports  float64
}

// shell returns the replies of [mbppscript.Python] as mini-swe-agent takes them.
func shell(t mbppscript.Task) []string {
	const form = "THOUGHT: %s\n```mswea_bash_command\n%s\n```"
	return []string{
		fmt.Sprintf(form, "I will try it.", "cat >solution.py <<'END'\n"+t.Code+"\nEND\n\"$PYTHON\" -I -S - <<'END'\n"+t.Trial()+"\nEND"),
		fmt.Sprintf(form, "It is done.", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && cat solution.py"),
	}
}

// check ends the program at an error, and leaves no folder behind.
func (b benchmark) check(err error) {
	if err != nil {
		log.Fatal(errors.Join(err, os.RemoveAll(b.dir)))
	}
}

func (b benchmark) run(ctx context.Context, source string) {
	tasks, err := mbppscript.Load(ctx, source)
	b.check(err)
	tasks = slices.DeleteFunc(tasks, func(t mbppscript.Task) bool { return t.ID == slowTask })
	b.dir, err = os.MkdirTemp("", "peers")
	b.check(err)
	defer os.RemoveAll(b.dir)
	python := b.install(ctx)
	// The servers end with the program.
	pythonModel := httptest.NewServer(providertest.Handler(mbppscript.Model(tasks, mbppscript.Python)))
	shellModel := httptest.NewServer(providertest.Handler(mbppscript.Model(tasks, shell)))
	file, workers := filepath.Join(b.dir, "tasks.json"), strconv.Itoa(b.workers)
	interpreter, _ := filepath.EvalSymlinks(python) // the peers' own, or else the default
	b.commands = map[string][]string{
		ours: {filepath.Join(b.dir, ours), "run", "--suite", "mbpp", "--tasks", file, "--workers", workers,
			"--model-name", "scripted", "--provider-url", pythonModel.URL + "/v1", "--executor", "rlimit", "--python", interpreter},
		"smolagents":     {python, "-c", peer, "smolagents", pythonModel.URL + "/v1", file, workers},
		"mini-swe-agent": {python, "-c", peer, "mini-swe-agent", shellModel.URL + "/v1", file, workers},
	}

	// The agents take turns, so that a change in the machine's load falls on all.
	names, all := []string{ours, "smolagents", "mini-swe-agent"}, map[string][]measurement{}
	for _, name := range slices.Repeat(names, max(b.rounds, 1)) {
		all[name] = append(all[name], b.measure(ctx, name, tasks))
	}
	var rows []measurement
	for _, name := range names {
		slices.SortFunc(all[name], func(x, y measurement) int { return cmp.Compare(x.wall, y.wall) })
		rows = append(rows, all[name][len(all[name])/2])
	}
	if b.times > 1 {
		many := slices.Repeat(tasks, b.times)
		for i := range many {
			many[i].ID = i + 1
		}
		rows = append(rows, b.measure(ctx, ours, many))
	}

	fmt.Printf("Scripted model, %d workers, median of %d, without task %d for any agent. Ratios are times for a task, over ours.\n", b.workers, b.rounds, slowTask)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Agent\tTasks\tResolved\tWall\tof which imports\tPeak RSS\tRatio\twithout imports")
	for _, m := range rows {
		base := rows[0].wall.Seconds() * float64(m.tasks) / float64(rows[0].tasks)
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1f s\t%.1f s\t%d MiB\t%.2f\t%.2f\n", m.name, m.tasks, m.Resolved,
			m.wall.Seconds(), m.Imports, m.peak>>20, m.wall.Seconds()/base, (m.wall.Seconds()-m.Imports)/base)
	}
	b.check(table.Flush())
}

// install builds our program in dir, and returns the interpreter of a cached
// virtualenv that has the peers.
func (b benchmark) install(ctx context.Context) string {
	venv, err := cachedir.Path("peers-" + records.Hash(requirements))
	b.check(err)
	python, complete := filepath.Join(venv, "bin", "python"), filepath.Join(venv, "complete")
	steps := [][]string{{"go", "build", "-o", filepath.Join(b.dir, ours), "./examples/bench"}}
	if _, err := os.Stat(complete); err != nil {
		log.Printf("installing the peers in %s", venv)
		steps = append(steps, []string{"python3", "-m", "venv", "--clear", venv},
			append([]string{python, "-m", "pip", "install", "-q"}, strings.Fields(requirements)...))
	}
	for _, args := range steps {
		if out, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
			b.check(fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, out))
		}
	}
	b.check(os.WriteFile(complete, nil, 0o600))
	return python
}

// measure runs one agent on tasks, in a new folder that is also its home.
func (b benchmark) measure(ctx context.Context, name string, tasks []mbppscript.Task) measurement {
	m := measurement{name: name, tasks: len(tasks)}
	data, _ := json.Marshal(tasks) // they hold only texts and numbers
	work, err := os.MkdirTemp(b.dir, "run")
	b.check(err)
	b.check(os.WriteFile(filepath.Join(b.dir, "tasks.json"), data, 0o600))
	args := b.commands[name]
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = work, &stderr
	cmd.Env = []string{ // no keys, and no price list from the network
		"PATH=" + os.Getenv("PATH"), "HOME=" + work, "LITELLM_LOCAL_MODEL_COST_MAP=True", "MSWEA_SILENT_STARTUP=1",
	}
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		b.check(fmt.Errorf("%s: %w\n%s", name, err, clip.Middle(stderr.String(), 3000)))
	}
	m.wall = time.Since(start)
	m.peak = int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // 32 bits on some machines
	log.Printf("%s: %d tasks in %.1f s", name, m.tasks, m.wall.Seconds())
	if name == ours {
		m.Resolved = strings.Count(stderr.String(), "codeact: resolved\n")
		return m
	}
	out = bytes.TrimSpace(out)
	b.check(json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &m)) // a peer may print more before its last line
	return m
}
