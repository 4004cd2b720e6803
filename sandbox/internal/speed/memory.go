package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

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
	for _, path := range must(filepath.Glob("/proc/[0-9]*")) {
		parent := field(path+"/status", "PPid:")
		children[parent] = append(children[parent], must(strconv.Atoi(filepath.Base(path))))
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
