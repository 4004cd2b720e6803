package main

import (
	"bufio"
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/provider"
)

// ownTemporal starts a server whose state outlasts restart, which kills it.
func ownTemporal(t testing.TB) (address string, restart func()) {
	temporal, state := testenv.Program(t, "temporal"), filepath.Join(t.TempDir(), "temporal.db")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address = listener.Addr().String()
	listener.Close()
	_, port, _ := net.SplitHostPort(address)
	kill := func() {}
	restart = func() {
		kill()
		for range 5 { // on a busy machine it can give up on its own start
			cmd := exec.Command(temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
				"--db-filename", state, "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=NORMAL", "--log-level", "error")
			banner, err := cmd.StdoutPipe()
			if err != nil {
				t.Fatal(err)
			}
			kill = background(t, cmd)
			for lines := bufio.NewScanner(banner); lines.Scan(); {
				if strings.Contains(lines.Text(), "Server:") {
					return
				}
			}
		}
		t.Fatal("Temporal does not start")
	}
	restart()
	return address, restart
}

// finishing starts the program. Wait expects exit status 0.
func finishing(t *testing.T, args []string) (wait func()) {
	cmd := maintest.Command(t, args...)
	background(t, cmd)
	return func() {
		t.Helper()
		if err := cmd.Wait(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAClusterOutlivesAWorkerItsServerAndItsStarter(t *testing.T) {
	tasks, run := mbppTest(t)
	db, local, model := testdb.Postgres(t), testdb.SQLite(t), newCountingModel(tasks)
	address, restart := ownTemporal(t)
	here := finishing(t, slices.Concat(run, maintest.Model(t, newCountingModel(tasks)), []string{"--db", local, "--workers", "3"}))

	cluster := []string{"--temporal", address, "--db", db}
	var kills []func()
	for range 3 {
		kills = append(kills, background(t, maintest.Command(t, append([]string{"worker"}, cluster...)...)))
	}
	run = slices.Concat(run, maintest.Model(t, model), cluster, []string{"--heartbeat", "10s"})
	closeStarter := background(t, maintest.Command(t, run...))
	model.await(t, 60)
	kills[0]()
	closeStarter()
	model.await(t, 60)

	attached := finishing(t, run)
	model.await(t, 100)
	restart()
	attached()
	here()
	got, want := stored(t, db), stored(t, local)
	if diff := cmp.Diff(want, got); diff != "" || len(got) != 257 || got["11"] != "resolved" || got["20"] != "failed" {
		t.Errorf("%d results\n%s", len(got), diff)
	}
}

// BenchmarkFourWorkers times 40 tasks of two model calls, each of a second, on
// one worker process and on four. Run it with -benchtime 1x.
func BenchmarkFourWorkers(b *testing.B) {
	tasks, run := mbppTest(b)
	script := mbppscript.Model(tasks, mbppscript.Python)
	model := maintest.Model(b, provider.Func(func(ctx context.Context, req provider.Request) (provider.Reply, error) {
		time.Sleep(time.Second)
		return script.Complete(ctx, req)
	}))
	address, _ := ownTemporal(b)
	seconds := func(queue string, workers int) float64 {
		cluster := []string{"--temporal", address, "--db", testdb.Postgres(b), "--queue", queue}
		for range workers {
			defer background(b, maintest.Command(b, append([]string{"worker"}, cluster...)...))()
		}
		start := time.Now()
		program(b, 0, slices.Concat(run, model, cluster, []string{"--limit", "40"})...)
		return time.Since(start).Seconds()
	}
	one, four := seconds("one", 1), seconds("four", 4)
	b.ReportMetric(one, "one-s")
	b.ReportMetric(four, "four-s")
	b.ReportMetric(one/four, "times-faster")
}
