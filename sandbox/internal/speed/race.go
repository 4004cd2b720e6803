package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/internal/tools/must"
)

// A turn is Count operations, or more if they take less than Span, each after a Pause.
type turn struct {
	Count       int
	Span, Pause time.Duration
}

// A record is the outcome of a turn.
type record struct {
	Times []time.Duration // the part of each operation for which a caller waits
	Total time.Duration   // from the first operation until all has been closed
}

// A contender takes a turn. It leaves nothing running that could slow the next.
type contender func(turn) record

// A trial prepares for operations, each of which returns the time that counts.
type trial func() (operation func() time.Duration, end func())

// take makes a trial a contender. The function of that name in peers.py does the same.
func (prepare trial) take(t turn) record {
	operation, end := prepare()
	operation() // fills caches and pools
	var r record
	start := time.Now()
	for len(r.Times) < t.Count || time.Since(start) < t.Span {
		time.Sleep(t.Pause)
		r.Times = append(r.Times, operation())
	}
	end()
	r.Total = time.Since(start)
	return r
}

// takeTurns returns the sum of each contender's records.
func (b *benchmark) takeTurns(t turn, contenders []contender) []record {
	sums := make([]record, len(contenders))
	for range b.rounds {
		for i, c := range contenders {
			r := c(t)
			sums[i] = record{append(sums[i].Times, r.Times...), sums[i].Total + r.Total}
		}
	}
	return sums
}

// race returns the median time of each contender, over turns of count operations.
func (b *benchmark) race(count int, contenders ...contender) (medians []latency) {
	for _, r := range b.takeTurns(turn{Count: count, Pause: b.pause}, contenders) {
		slices.Sort(r.Times)
		medians = append(medians, latency(r.Times[len(r.Times)/2]))
	}
	return medians
}

// rates returns how many operations each contender does in a second, with no pause.
func (b *benchmark) rates(contenders ...contender) (rates []string) {
	for _, r := range b.takeTurns(turn{Span: time.Second}, contenders) {
		rates = append(rates, fmt.Sprintf("%.0f", float64(len(r.Times))/r.Total.Seconds()))
	}
	return rates
}

//go:embed peers.py
var peersScript string

// A request tells peers.py what to do.
type request struct {
	turn
	Trial string // the name of a function there
	Args  []any
}

// peer returns the contender that a function of peers.py makes of args.
func (b *benchmark) peer(trial string, args ...any) contender {
	return func(t turn) (r record) {
		b.ask(request{t, trial, args}, &r)
		return r
	}
}

// ask runs peers.py in a new process.
func (b *benchmark) ask(r request, answer any) {
	cmd := exec.Command(b.options.Python, "-I", "-c", peersScript)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(must.Get(json.Marshal(r))), os.Stderr
	must.Do(json.Unmarshal(must.Get(cmd.Output()), answer))
}
