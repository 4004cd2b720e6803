package main

import (
	"context"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/provider"
)

// A countingModel is a scripted model that counts its requests. It answers every fifth
// task wrongly.
type countingModel struct {
	tasks []mbppscript.Task
	// seen receives a value for each request.
	seen chan struct{}

	mu       sync.Mutex
	requests map[string]int
}

func newCountingModel(tasks []mbppscript.Task) *countingModel {
	return &countingModel{tasks: tasks, seen: make(chan struct{}, 10000), requests: map[string]int{}}
}

func (m *countingModel) Complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	task, _, err := mbppscript.Find(m.tasks, req)
	if err != nil {
		return provider.Reply{}, err
	}
	m.mu.Lock()
	m.requests[strconv.Itoa(task.ID)]++
	m.mu.Unlock()
	m.seen <- struct{}{}
	if task.ID%5 == 0 {
		task.Code = strings.ReplaceAll(task.Code, "return", "return None and")
	}
	return mbppscript.Model([]mbppscript.Task{task}, mbppscript.Python).Complete(ctx, req)
}

func (m *countingModel) count(task string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[task]
}

// await waits for n requests.
func (m *countingModel) await(t *testing.T, n int) {
	t.Helper()
	for range n {
		select {
		case <-m.seen:
		case <-time.After(5 * time.Minute):
			t.Fatal("no request comes")
		}
	}
}

// background starts cmd. Kill sends it SIGKILL, at the end of the test at the latest.
func background(t testing.TB, cmd *exec.Cmd) (kill func()) {
	t.Helper()
	var log strings.Builder
	cmd.Stderr, cmd.WaitDelay = &log, 5*time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	t.Cleanup(func() {
		if kill(); t.Failed() && log.Len() > 0 {
			t.Logf("%v said:\n%s", cmd.Args[1:], &log)
		}
	})
	return kill
}

func results(t *testing.T, source string) (all []bench.Result) {
	t.Helper()
	db, err := store.Open(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for r, err := range db.Results(t.Context(), store.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func TestTwentyKillsLoseNothingAndPayNothingTwice(t *testing.T) {
	const kills, workers, limit = 20, 3, 65
	tasks, run := mbppTest(t)
	model, db := newCountingModel(tasks), testdb.SQLite(t)
	run = slices.Concat(run, maintest.Model(t, model), []string{"--db", db, "--workers", strconv.Itoa(workers), "--limit", strconv.Itoa(limit)})
	random := rand.New(rand.NewPCG(1, 2))
	paid := map[string]int{} // the requests of each task when its solution was first found stored
	for i := range kills {
		kill := background(t, maintest.Command(t, run...))
		if i >= 3 && len(paid) < limit-10 { // the first fall while the database is made
			model.await(t, 3+random.IntN(10))
		}
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		kill()
		if cli.MissingDB(db) {
			continue
		}
		for _, r := range results(t, db) {
			if paid[r.Job.TaskID] == 0 {
				paid[r.Job.TaskID] = model.count(r.Job.TaskID)
			}
		}
		for len(model.seen) > 0 {
			<-model.seen
		}
	}
	program(t, 0, run...)

	unbilled := 0
	for _, r := range results(t, db) {
		id := r.Job.TaskID
		if paid[id] != 0 && paid[id] != model.count(id) {
			t.Errorf("task %s was solved after %d requests, and got %d", id, paid[id], model.count(id))
		}
		unbilled += model.count(id) - r.Requests
	}
	if unbilled < 0 || unbilled > kills*workers {
		t.Errorf("%d requests are not on the bill, though only those under way at a kill may be", unbilled)
	}
	got := stored(t, db)
	for _, task := range tasks[:limit] {
		if status := got[strconv.Itoa(task.ID)]; status != "resolved" && (task.ID%5 != 0 || status != "failed") {
			t.Errorf("task %d is %q", task.ID, status)
		}
	}
	if t.Logf("%d tasks were solved before the last kill; %d requests were cut off", len(paid), unbilled); len(got) != limit || len(paid) == 0 {
		t.Errorf("%d results for %d tasks", len(got), limit)
	}
}
