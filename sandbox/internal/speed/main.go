// Speed measures the rlimit executor beside bare Python, ipykernel and
// smolagents' executor, and prints a Markdown table. Start it with run.sh.
//
// The contenders of a row take turns, so that they meet the same load, and each
// figure is a median. All use one interpreter.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"time"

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
	first := firstResult(options)()
	server := must(rlimit.NewServer(context.Background(), options))
	defer server.Close()
	idle := idleMemory(server, 200)
	peers := startPeers(*python)
	defer peers.close()
	box := open(server)
	fmt.Printf("%s; guards %v\n\n| What | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|\n", peers.versions, box.Info().Guards)

	bare := timed(func() { check(exec.Command(*python, "-I", "-c", "pass").Run()) })
	t := race(101, bare, firstResult(options), opening(server), firstResult(server))
	within("cold open to first result", t[1], "bare Python", t[0], "at most 2×")
	within("the same, first time in a process (one sample)", first, "bare Python", t[0], "")
	within("open from the fork server", t[2], "bare Python", t[0], "at most 0.6×")
	within("the same, to first result", t[3], "bare Python", t[0], "")
	t = race(7, firstResult(options), peers.run("cold ipykernel", "x=1"))
	faster("cold open to first result", t[0], "ipykernel", t[1], "20× faster")

	t = race(15, batch(step(box, "x=1")), batch(peers.run("ipykernel", "x=1")), batch(peers.run("smolagents", "x=1")))
	faster("a step `x=1`, roll-back on", t[0], "ipykernel", t[1], "4× faster")
	within("a step `x=1`, roll-back on", t[0], "smolagents, in process", t[2], "")
	t = race(31, step(box, loop), peers.run("plain", loop))
	within("a CPU-bound loop", t[0], "plain CPython", t[1], "at most 1.1×")
	t = race(3, step(box, loop), peers.run("smolagents", loop))
	faster("a CPU-bound loop", t[0], "smolagents", t[1], "")
	fmt.Printf("| 200 idle sandboxes, each after two steps | %s | | | at most 6 MiB |\n", idle)
}

func within(what string, ours time.Duration, peer string, theirs time.Duration, target string) {
	row(what, ours, peer, theirs, fmt.Sprintf("%.2f×", ours.Seconds()/theirs.Seconds()), target)
}

func faster(what string, ours time.Duration, peer string, theirs time.Duration, target string) {
	row(what, ours, peer, theirs, fmt.Sprintf("%.1f× faster", theirs.Seconds()/ours.Seconds()), target)
}

func row(what string, ours time.Duration, peer string, theirs time.Duration, ratio, target string) {
	fmt.Printf("| %s | %.2f ms | %s, %.2f ms | %s | %s |\n", what, 1000*ours.Seconds(), peer, 1000*theirs.Seconds(), ratio, target)
}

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
	return must(opener.Open(context.Background(), sandbox.Config{}))
}

func step(box sandbox.Sandbox, source string) contender {
	return timed(func() {
		if r := must(box.Exec(context.Background(), sandbox.Code{Source: source})); r.Status != sandbox.OK {
			log.Fatal(r.Error)
		}
	})
}

func opening(opener sandbox.Opener) contender { return lifetime(opener, func(sandbox.Sandbox) {}) }

func firstResult(opener sandbox.Opener) contender {
	return lifetime(opener, func(box sandbox.Sandbox) { step(box, "x=1")() })
}

// lifetime times opening and using a sandbox, but not closing it.
func lifetime(opener sandbox.Opener, use func(sandbox.Sandbox)) contender {
	return func() time.Duration {
		start := time.Now()
		box := open(opener)
		use(box)
		defer func() { check(box.Close()) }()
		return time.Since(start)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
