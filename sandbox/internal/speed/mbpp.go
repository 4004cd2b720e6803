package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/tools/must"
	"github.com/agentsmith/agentsmith/sandbox"
)

// slowTask is the MBPP task whose reference computes for seconds, whoever runs it.
const slowTask = 123

// dataFile returns the path of one of MBPP's files.
func dataFile(name string) string {
	path := filepath.Join(os.Getenv("AGENTSMITH_DATA"), "mbpp", name)
	if _, err := os.Stat(path); err != nil {
		log.Fatalf("this section needs mbpp/%s under $AGENTSMITH_DATA: %v", name, err)
	}
	return must.Get(filepath.Abs(path))
}

// whatRuns counts the references that pass their own tests.
func (b *benchmark) whatRuns() {
	var programs []string
	for _, row := range must.Get(records.Load(context.Background(), dataFile("mbpp.jsonl"), nil)) {
		if row.ID("task_id") != fmt.Sprint(slowTask) {
			parts := append([]string{row.String("code"), row.String("test_setup_code")}, row.Strings("test_list")...)
			programs = append(programs, strings.Join(parts, "\n"))
		}
	}
	server := b.server(b.options.Warm)
	defer server.Close()
	var ours, monty int
	for _, program := range programs {
		box := open(server)
		if must.Get(box.Exec(context.Background(), sandbox.Code{Source: program})).Status == sandbox.OK {
			ours++
		}
		must.Do(box.Close())
	}
	b.ask(request{Trial: "monty_passes", Args: []any{programs}}, &monty)
	b.peers.add("What runs", fmt.Sprintf("CPython and any program (%d of %d MBPP references)", ours, len(programs)),
		fmt.Sprintf("a subset of Python (%d of %d)", monty, len(programs)), "any program")
}

func (b *benchmark) grading() {
	dataFile("mbpp.jsonl")
	out := b.goCommand("test", "./bench/mbpp", "-run", "^$", "-bench", "^BenchmarkGradeReferences$", "-benchtime", "1x")
	b.within("Grading the 974 MBPP references", seconds(out, `(\S+) ours-s`), "one unconfined `python3` each", seconds(out, `(\S+) unconfined-s`), 1)
}

func (b *benchmark) harness() {
	var tasks []map[string]json.RawMessage
	must.Do(json.Unmarshal(must.Get(os.ReadFile(dataFile("sanitized-mbpp.json"))), &tasks))
	tasks = slices.DeleteFunc(tasks, func(task map[string]json.RawMessage) bool { return string(task["task_id"]) == fmt.Sprint(slowTask) })
	file := must.Get(os.CreateTemp("", "mbpp*.json"))
	defer os.Remove(file.Name())
	must.Do(json.NewEncoder(file).Encode(tasks))
	must.Do(file.Close())

	out := b.goCommand("run", "./bench/internal/peers", "-tasks", file.Name(), "-times", "0", "-rounds", fmt.Sprint(b.rounds))
	const wall = ` +\d+ +\d+ +(\S+) s`
	b.within("The whole harness with an instant model, without task 123", seconds(out, "agentsmith"+wall), "smolagents", seconds(out, "smolagents"+wall), 0.5)
}

// goCommand runs go in the module's root, with the interpreter beneath the virtualenv as python3.
func (b *benchmark) goCommand(args ...string) string {
	module := must.Get(exec.Command("go", "env", "GOMOD").Output())
	python := must.Get(filepath.EvalSymlinks(b.options.Python))
	cmd := exec.Command("go", args...)
	cmd.Dir = filepath.Dir(string(module))
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(python)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		log.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// seconds returns the time that the group of a pattern matches in out.
func seconds(out, pattern string) latency {
	match := regexp.MustCompile(pattern).FindStringSubmatch(out)
	if match == nil {
		log.Fatalf("nothing matches %s in\n%s", pattern, out)
	}
	return latency(must.Get(time.ParseDuration(match[1] + "s")))
}
