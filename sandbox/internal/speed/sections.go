package main

import (
	"fmt"
	"time"
)

// A workload is code that prepares a session, with its name in the tables.
type workload struct{ name, setup string }

// In CPython, each of these strings takes 72 bytes with its place in the list.
var heaps = []workload{
	{"a small heap", tiny},
	{"a heap of 150 MB", "data = [str(i) for i in range(2_100_000)]"},
}

func (b *benchmark) opens() {
	t := b.race(10, b.openCold(), b.peer("monty_cold", tiny), b.peer("sandlock_run", tiny))
	b.peers.add("Cold open to first result", t[0], t[1], t[2])
	t = b.race(20, b.openServed(b.options.Warm), b.peer("monty_pooled", tiny), b.peer("monty_fresh", tiny, b.options.Warm), b.openServed(0))
	b.peers.add("From a pool", t[0], fmt.Sprintf("%s; %s if no process is used twice", t[1], t[2]), "no pool")
	b.peers.add("From a server without a pool", t[3], "", "")
	b.within("Warm open to first result", t[0], "Monty's pooled session", t[1], 3)
}

func (b *benchmark) steps() {
	for _, heap := range heaps {
		t := b.race(20, b.step(heap.setup, tiny), b.peer("monty_step", heap.setup, tiny))
		b.peers.add("One step, with "+heap.name, t[0], t[1], "no steps")
		b.within("A step with roll-back on, and "+heap.name, t[0], "Monty's step", t[1], 2)
	}
}

func (b *benchmark) throughput() {
	r := b.rates(b.openServed(b.options.Warm), b.peer("monty_pooled", tiny), b.peer("monty_fresh", tiny, b.options.Warm), b.peer("sandlock_run", tiny), b.openServed(0))
	b.sustained.add("Opens to first result, with closing", fmt.Sprintf("%s; %s without a pool", r[0], r[4]),
		fmt.Sprintf("%s; %s if no process is used twice", r[1], r[2]), r[3])
	for _, heap := range heaps {
		r = b.rates(b.step(heap.setup, tiny), b.peer("monty_step", heap.setup, tiny))
		b.sustained.add("Steps, with "+heap.name, r[0], r[1], "no steps")
	}
}

// forks times a fork up to the result of a step in it, so that no copying is left out.
func (b *benchmark) forks() {
	const check, target = "assert len(data) > 1_000_000", 20 * time.Millisecond
	if !b.canFork() {
		b.peers.add("Snapshot or fork", "no", "yes", "yes")
		b.targets.add("Fork", "unsupported", "", fmt.Sprint("under ", target), verdict(false))
		return
	}
	for _, w := range []workload{
		{"100 MB in one array of bytes", "data = b'x' * 100_000_000"},
		{"100 MB in 1.4 million strings", "data = [str(i) for i in range(1_400_000)]"},
	} {
		t := b.race(3, b.fork(w.setup+"\n"+files(10, 1000), check), b.peer("monty_snapshot", w.setup, check), b.peer("sandlock_fork", w.setup, check))
		b.peers.add("Snapshot or fork to first result, "+w.name, t[0], fmt.Sprint(t[1], ", by dump and load"), fmt.Sprint(t[2], ", from a template, without files"))
		b.targets.add("Fork to first result, "+w.name+" and ten small files", t[0], "", fmt.Sprint("under ", target), verdict(t[0] < latency(target)))
	}
}

func (b *benchmark) forksByWorkspace() {
	if !b.canFork() {
		b.workspaces.add("any", "unsupported")
		return
	}
	for _, w := range []workload{
		{"empty", tiny},
		{"100 files of 1 kB", files(100, 1e3)},
		{"1,000 files of 1 kB", files(1000, 1e3)},
		{"10,000 files of 1 kB", files(10000, 1e3)},
		{"one file of 10 MB", files(1, 10e6)},
		{"one file of 100 MB", files(1, 100e6)},
	} {
		b.workspaces.add(w.name, b.race(3, b.fork(w.setup, tiny))[0])
	}
}

// files returns code that writes files of random bytes, a hundred to a directory.
func files(count, size int) string {
	return fmt.Sprintf(`import os
for n in range(%d):
    os.makedirs(str(n // 100), exist_ok=True)
    with open(f"{n // 100}/{n}", "wb") as file:
        file.write(os.urandom(%d))
`, count, size)
}

// hosts measures nothing. It repeats what each one's manual says.
func (b *benchmark) hosts() {
	b.peers.add("Hosts allowed by name", "yes", "no network", "yes")
}

func (b *benchmark) loop() {
	// This is long enough that the cost of a step, which has its own row, is lost in it.
	const loop = "total = 0\nfor i in range(500000):\n    total += i * i % 7\n"
	t := b.race(7, b.step(tiny, loop), b.peer("monty_step", tiny, loop), b.peer("plain", loop))
	b.peers.add("A CPU-bound loop", t[0], t[1], "")
	b.within("A CPU-bound loop", t[0], "plain CPython", t[2], 1.1)
}
