// Speed measures the rlimit executor beside pydantic-monty and sandlock, and prints
// Markdown tables of the figures and of the targets. Start it with run.sh:
//
//	run.sh                  # all sections, in some minutes
//	run.sh -only open,step  # those two, in seconds
//
// Contenders take turns, so that they meet the same load. Each is timed from inside its
// own process, and sleeps for the same pause before each operation. A time is the median of
// all turns. Work that a pool or a spare puts off can hide in the pause, so the section
// "sustained" has none, and counts that work too. All use one interpreter.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// A benchmark holds the settings of a run, and the tables that its sections fill.
type benchmark struct {
	options rlimit.Options
	pause   time.Duration
	rounds  int

	peers, sustained, workspaces, targets table
}

// A section measures something, and adds its rows to the tables.
type section struct {
	name string
	run  func(*benchmark)
}

var sections = []section{
	{"runs", (*benchmark).whatRuns},
	{"open", (*benchmark).opens},
	{"step", (*benchmark).steps},
	{"fork", (*benchmark).forks},
	{"hosts", (*benchmark).hosts},
	{"sustained", (*benchmark).throughput},
	{"workspace", (*benchmark).forksByWorkspace},
	{"loop", (*benchmark).loop},
	{"idle", (*benchmark).idle},
	{"grade", (*benchmark).grading},
	{"harness", (*benchmark).harness},
}

func main() {
	log.SetFlags(0)
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	var b benchmark
	flag.StringVar(&b.options.Python, "python", "", "an interpreter that has the packages of requirements.txt")
	flag.StringVar((*string)(&b.options.Isolation), "isolation", "", "namespaces or landlock; by default the better that works")
	flag.IntVar(&b.options.Warm, "warm", 4, "the size of a pool")
	flag.DurationVar(&b.pause, "pause", 20*time.Millisecond, "the pause before each operation")
	flag.IntVar(&b.rounds, "rounds", 3, "the turns of each contender")
	only := flag.String("only", strings.Join(names, ","), "the `sections` to run")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("there is no section %q, only %s", name, strings.Join(names, ", "))
		}
	}
	if b.options.Python == "" || b.rounds < 1 {
		log.Fatal("-python must name an interpreter, as run.sh does, and -rounds must be at least 1")
	}

	var v struct{ Python, Monty, Sandlock string }
	b.ask(request{Trial: "versions"}, &v)
	bare := b.race(10, b.barePython())[0]
	fmt.Printf("Python %s, which starts bare in %s. Pools of %d, and a pause of %v. Our guards: %s.\n",
		v.Python, bare, b.options.Warm, b.pause, strings.Join(b.guards(), ", "))
	for _, s := range sections {
		if slices.Contains(chosen, s.name) {
			log.Printf("measuring %s", s.name)
			s.run(&b)
		}
	}
	monty, sandlock := "pydantic-monty "+v.Monty, "sandlock "+v.Sandlock
	b.peers.print(os.Stdout, "", "Ours", monty, sandlock)
	b.sustained.print(os.Stdout, "In a second, with no pause", "Ours", monty, sandlock)
	b.workspaces.print(os.Stdout, "Workspace", "Fork to first result")
	b.targets.print(os.Stdout, "Work", "Ours", "Peer", "Target", "Verdict")
}
