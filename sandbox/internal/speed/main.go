// Speed measures the rlimit executor beside bare Python, ipykernel and
// smolagents' executor, and prints a Markdown table. Start it with run.sh.
//
// The contenders of a row take turns, so that they meet the same load, and each
// figure is a median. All use one interpreter.
package main

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/tools/must"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// loop is long enough that the cost of a step, which has its own row, is lost in it.
const loop = "total = 0\nfor i in range(500000):\n    total += i * i % 7\n"

// A contender does one round and returns the time that counts.
type contender func() time.Duration

func main() {
	python := flag.String("python", "", "an interpreter that has ipykernel and smolagents")
	isolation := flag.String("isolation", "", "namespaces or landlock; by default the better that works")
	flag.Parse()
	options := rlimit.Options{Python: *python, Isolation: rlimit.Isolation(*isolation)}
	first := opening(options, "x=1")()
	server := must.Get(rlimit.NewServer(context.Background(), options))
	defer server.Close()
	idle := idleMemory(server, 200)
	versions, peer, stop := startPeers(*python)
	defer stop()
	box := open(server)
	fmt.Printf("%s; guards %v\n\n| What | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|\n", versions, box.Info().Guards)

	bare := timed(func() { must.Do(exec.Command(*python, "-I", "-c", "pass").Run()) })
	t := race(101, bare, opening(options, "x=1"), opening(server), opening(server, "x=1"))
	within("cold open to first result", t[1], "bare Python", t[0], "at most 2×")
	within("the same, first time in a process (one sample)", first, "bare Python", t[0], "")
	within("open from the fork server", t[2], "bare Python", t[0], "at most 0.6×")
	within("the same, to first result", t[3], "bare Python", t[0], "")
	t = race(7, opening(options, "x=1"), peer("cold ipykernel", "x=1"))
	faster("cold open to first result", t[0], "ipykernel", t[1], "20× faster")

	t = race(15, batch(step(box, "x=1")), batch(peer("ipykernel", "x=1")), batch(peer("smolagents", "x=1")))
	faster("a step `x=1`, roll-back on", t[0], "ipykernel", t[1], "4× faster")
	within("a step `x=1`, roll-back on", t[0], "smolagents, in process", t[2], "")
	t = race(31, step(box, loop), peer("plain", loop))
	within("a CPU-bound loop", t[0], "plain CPython", t[1], "at most 1.1×")
	t = race(3, step(box, loop), peer("smolagents", loop))
	faster("a CPU-bound loop", t[0], "smolagents", t[1], "")
	fmt.Printf("| 200 idle sandboxes, each after two steps | %s | | | at most 6 MiB |\n", idle)
}

// within prints a row in which ours is a multiple of theirs.
func within(what string, ours time.Duration, peer string, theirs time.Duration, target string) {
	fmt.Printf(row+"%.2f× | %s |\n", what, 1000*ours.Seconds(), peer, 1000*theirs.Seconds(), ours.Seconds()/theirs.Seconds(), target)
}

// faster prints a row in which theirs is a multiple of ours.
func faster(what string, ours time.Duration, peer string, theirs time.Duration, target string) {
	fmt.Printf(row+"%.1f× faster | %s |\n", what, 1000*ours.Seconds(), peer, 1000*theirs.Seconds(), theirs.Seconds()/ours.Seconds(), target)
}

// row is the start of a row: what is measured, our time, and the peer with its time.
const row = "| %s | %.2f ms | %s, %.2f ms | "

// race lets the contenders take turns, and returns the median of each.
func race(rounds int, contenders ...contender) []time.Duration {
	times := make([][]time.Duration, len(contenders))
	for range rounds {
		for i, c := range contenders {
			times[i] = append(times[i], c())
		}
	}
	medians := make([]time.Duration, len(times))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians
}

// batch gives the mean of rounds in quick succession, so that work that one
// leaves for later is counted in the next.
func batch(c contender) contender {
	return func() (total time.Duration) {
		const rounds = 50
		for range rounds {
			total += c()
		}
		return total / rounds
	}
}

func timed(action func()) contender {
	return func() time.Duration {
		start := time.Now()
		action()
		return time.Since(start)
	}
}

func open(opener sandbox.Opener) sandbox.Sandbox {
	return must.Get(opener.Open(context.Background(), sandbox.Config{}))
}

func step(box sandbox.Sandbox, source string) contender {
	return timed(func() {
		if r := must.Get(box.Exec(context.Background(), sandbox.Code{Source: source})); r.Status != sandbox.OK {
			log.Fatal(r.Error)
		}
	})
}

// opening times the opening of a sandbox and the given steps, but not its closing.
func opening(opener sandbox.Opener, steps ...string) contender {
	return func() time.Duration {
		start := time.Now()
		box := open(opener)
		defer func() { must.Do(box.Close()) }()
		for _, source := range steps {
			step(box, source)()
		}
		return time.Since(start)
	}
}

//go:embed peers.py
var peersScript string

// startPeers starts a Python process that times the other executors from the
// inside, so that talking to it costs them nothing.
func startPeers(python string) (versions string, peer func(name, code string) contender, stop func()) {
	cmd := exec.Command(python, "-I", "-c", peersScript)
	cmd.Stderr = os.Stderr
	in, out := must.Get(cmd.StdinPipe()), bufio.NewReader(must.Get(cmd.StdoutPipe()))
	must.Do(cmd.Start())
	peer = func(name, code string) contender {
		return func() (elapsed time.Duration) {
			must.Do(json.NewEncoder(in).Encode([]string{name, code}))
			must.Get(fmt.Fscanln(out, &elapsed))
			return elapsed
		}
	}
	return strings.TrimSpace(must.Get(out.ReadString('\n'))), peer, func() { must.Do(errors.Join(in.Close(), cmd.Wait())) }
}

// idleMemory returns the proportional set size, for each sandbox, of all
// this program's descendants, the fork server among them.
func idleMemory(opener sandbox.Opener, count int) string {
	for range count {
		box := open(opener)
		defer box.Close()
		step(box, "x=1")()
		step(box, "y=2")()
	}
	time.Sleep(2 * time.Second) // until each watchdog has had a look
	children := map[int][]int{}
	for _, path := range must.Get(filepath.Glob("/proc/[0-9]*")) {
		parent := field(path+"/status", "PPid:")
		children[parent] = append(children[parent], must.Get(strconv.Atoi(filepath.Base(path))))
	}
	kib := 0
	for pending := children[os.Getpid()]; len(pending) > 0; pending = append(pending[1:], children[pending[0]]...) {
		size := field(fmt.Sprintf("/proc/%d/smaps_rollup", pending[0]), "Pss:")
		if size == 0 {
			return "not measured: needs root" // a supervisor hides its memory
		}
		kib += size
	}
	return fmt.Sprintf("%.2f MiB PSS each", float64(kib)/1024/float64(count))
}

func field(path, name string) (value int) {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), "\n"+name)
	_, _ = fmt.Sscan(rest, &value)
	return value
}
