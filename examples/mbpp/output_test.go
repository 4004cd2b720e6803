package main

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestOutputMayNotBeTheTasks(t *testing.T) {
	err := cli.New(usage, []string{"--tasks", "tasks.jsonl", "--output", "./tasks.jsonl"}).Run(t.Context(), run)
	if err == nil || !strings.Contains(err.Error(), "would replace the tasks") {
		t.Error(err)
	}
}

// fiveTasks returns a command for five tasks, whose model solves two and then waits
// for release.
func fiveTasks(t *testing.T) (cmd *exec.Cmd, waiting <-chan bool, release func(), written func() int) {
	var calls atomic.Int64
	third, released := make(chan bool), make(chan bool)
	model := provider.Func(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
		if n := calls.Add(1); n == 3 {
			close(third)
			select {
			case <-released:
			case <-ctx.Done():
			}
		} else if n > 3 {
			<-ctx.Done()
		}
		return provider.Reply{Message: provider.Message{Text: maintest.Step("final_answer('" + right + "')")}}, ctx.Err()
	})
	cmd = maintest.Command(t, append(maintest.Model(t, model), "--tasks", "tasks.json", "--output", "out")...)
	var tasks strings.Builder
	for id := range 5 {
		tasks.WriteString(strings.Replace(taskFile, "5,", strconv.Itoa(id)+",", 1))
	}
	testrepo.Files{"tasks.json": tasks.String()}.Write(t, cmd.Dir)
	return cmd, third, func() { close(released) }, func() int { return strings.Count(testrepo.Read(t, cmd.Dir)["out"], `"status":"resolved"`) }
}

func TestSolutionsOutliveTheProcess(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGHUP: 1, syscall.SIGKILL: -1} {
		cmd, waiting, _, written := fiveTasks(t)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		<-waiting
		for range 2 { // as the kernel and then the shell send it
			_ = cmd.Process.Signal(signal)
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status || written() != 2 {
			t.Errorf("%v: %v, with %d solutions", signal, err, written())
		}
	}
}

func TestAClosedPipeInterrupts(t *testing.T) {
	cmd, waiting, release, written := fiveTasks(t)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	<-waiting
	stderr.Close()
	release()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || written() != 3 {
		t.Errorf("%v, with %d solutions", err, written())
	}
}

func TestAFullDiskIsReportedAndLosesNoSolution(t *testing.T) {
	for _, flag := range []string{"--record", "--output"} {
		cmd, read := oneTask(t, providertest.New(maintest.Step("final_answer('"+right+"')")))
		cmd.Args = append(cmd.Args, flag, testenv.FullDisk(t)+"/file")
		stdout, stderr, status := maintest.Run(t, cmd)
		if status != 1 || !strings.Contains(stderr, "no space left") {
			t.Errorf("%s: status %d:\n%s", flag, status, stderr)
		}
		if flag == "--output" {
			testrepo.Contains(t, stdout, right)
		} else if read().Solution != right || !strings.Contains(stderr, "the recording lacks") {
			t.Errorf("%+v\n%s", read(), stderr)
		}
	}
}
