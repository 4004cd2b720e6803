package load

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// measures are what a phase costs. Less than the floor is noise, so a ratio takes it for the floor.
var measures = []struct {
	name, unit string
	floor      float64
}{
	{"cpu", "s", 0.001}, {"wall", "s", 0.001}, {"peak", "MB", 1}, {"child", "MB", 1}, {"alloc", "MB", 0.1}, {"wrote", "MB", 0.1},
}

// A cost has each of the measures, and "work", by name.
type cost map[string]float64

// A trial is the work at one size.
type trial struct {
	*testing.B
	size   int
	phases []string
	costs  map[string]cost
}

// grow does the work at its usual size and at ten times that, and reports each of its phases.
func grow(b *testing.B, usual int, work func(*trial)) {
	at := func(size int) *trial {
		t := &trial{B: b, size: size, costs: map[string]cost{}}
		work(t)
		return t
	}
	at(usual / 10) // or the usual size would pay for all that is done once, and flatter the ratio
	small, large := at(usual), at(10*usual)
	for _, phase := range small.phases {
		b.Run(phase, func(b *testing.B) {
			one, ten := small.costs[phase], large.costs[phase]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ten["work"]/one["work"], "work-ratio")
			for _, m := range measures {
				b.ReportMetric(one[m.name], m.name+"-"+m.unit)
				b.ReportMetric(ten[m.name], m.name+"-10x-"+m.unit)
				b.ReportMetric(max(ten[m.name], m.floor)/max(one[m.name], m.floor), m.name+"-ratio")
			}
		})
	}
}

// phase measures f, whose work grows with the trial's size.
func (t *trial) phase(name string, f func()) {
	t.weighed(name, func() int { f(); return t.size })
}

// fixed measures 50 calls of f, whose work is the same at any size. One would be too quick to time.
func (t *trial) fixed(name string, f func()) {
	t.weighed(name, func() int {
		for range 50 {
			f()
		}
		return 1
	})
}

// weighed measures f, which returns how much work it had.
func (t *trial) weighed(name string, f func() int) {
	peakOfChildren, living := watchChildren(), timeOfChildren()
	defer peakOfChildren() // should f fail
	debug.FreeOSMemory()
	testenv.Check(t, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // the peak starts anew
	resident, before := procValue("self/status", "VmRSS:"), totals()
	work := f()
	c := totals()
	for name := range c {
		c[name] -= before[name]
	}
	c["cpu"] += timeOfChildren() - living
	c["work"], c["child"], c["peak"] = float64(work), peakOfChildren(), max(procValue("self/status", "VmHWM:")-resident, 0)/1e3
	t.phases, t.costs[name] = append(t.phases, name), c
}

var started = time.Now()

// totals returns the measures that only ever rise.
func totals() cost {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	c := cost{"wall": time.Since(started).Seconds(), "alloc": float64(memory.TotalAlloc) / 1e6, "wrote": procValue("self/io", "wchar:") / 1e6}
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only for a bad argument
		c["cpu"] += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	return c
}

// timeOfChildren returns the processor time of those that are alive. Getrusage knows only
// those that have ended, and a sandbox outlasts a phase.
func timeOfChildren() (seconds float64) {
	for _, pid := range (family{}).descendants() {
		fields := stat(pid)
		for i := 11; i < min(15, len(fields)); i++ { // utime, stime, cutime and cstime
			ticks, _ := strconv.ParseFloat(fields[i], 64)
			seconds += ticks / 100
		}
	}
	return seconds
}

// watchChildren samples their memory, from now until stop is called.
func watchChildren() (stop func() (peak float64)) {
	known, peak := family{}, 0.0
	sample := func() {
		sum := 0.0
		for _, pid := range known.descendants() {
			sum += procValue(pid+"/status", "RssAnon:") / 1e3 // they share the rest
		}
		peak = max(peak, sum)
	}
	sample() // the first is slow, and a phase may end before the second
	ctx, cancel := context.WithCancel(context.Background())
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for wait.For(ctx, 100*time.Millisecond) {
			sample()
		}
	})
	return func() float64 {
		cancel()
		sampler.Wait()
		return peak
	}
}

// A family remembers which processes stem from this one, so that each is looked at once.
type family map[string]bool

func (f family) descendants() (pids []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if f.has(entry.Name()) {
			pids = append(pids, entry.Name())
		}
	}
	return pids
}

func (f family) has(pid string) bool {
	if _, known := f[pid]; !known {
		fields := stat(pid)
		f[pid] = len(fields) > 1 && (fields[1] == strconv.Itoa(os.Getpid()) || f.has(fields[1]))
	}
	return f[pid]
}

// stat returns the fields after the name of a process, of which the second is its parent.
func stat(pid string) []string {
	text, _ := os.ReadFile("/proc/" + pid + "/stat")
	return strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
}

// procValue returns the number after a label in a file of /proc, or 0 if the process has ended.
func procValue(file, label string) (value float64) {
	text, _ := os.ReadFile("/proc/" + file)
	_, rest, _ := strings.Cut(string(text), label)
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// must returns v, and takes the place of a check after each call that cannot fail in a sound build.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
