package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/tools/must"
)

// idle measures the proportional set size, for each idle sandbox, of all
// this program's descendants, the fork server among them.
func (b *benchmark) idle() {
	const count, work, target = 200, "Idle memory of 200 sandboxes, each after two steps", 3.4
	server := b.server(0)
	defer server.Close()
	for range count {
		box := open(server)
		defer box.Close()
		step(box, tiny)
		step(box, "y = 2")
	}
	time.Sleep(2 * time.Second) // until each watchdog has had a look
	children := map[int][]int{}
	for _, path := range must.Get(filepath.Glob("/proc/[0-9]*")) {
		parent := field(path+"/status", "PPid:")
		children[parent] = append(children[parent], must.Get(strconv.Atoi(filepath.Base(path))))
	}
	kib := 0
	for pending := children[os.Getpid()]; len(pending) > 0; pending = append(pending[1:], children[pending[0]]...) {
		kib += field(fmt.Sprintf("/proc/%d/smaps_rollup", pending[0]), "Pss:")
	}
	goal := fmt.Sprintf("at most %g MiB", target)
	if os.Geteuid() != 0 { // a supervisor hides its memory
		b.targets.add(work, "", "", goal, "not measured: needs root")
		return
	}
	each := float64(kib) / 1024 / count
	b.targets.add(work, fmt.Sprintf("%.2f MiB PSS each", each), "", goal, verdict(each <= target))
}

// field returns a number from a file of /proc, or 0 if its process has ended.
func field(path, name string) (value int) {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), "\n"+name)
	_, _ = fmt.Sscan(rest, &value)
	return value
}
