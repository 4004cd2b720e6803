package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestDotenvSetsUpProvidersAndNothingElse(t *testing.T) {
	mark, model := t.TempDir()+"/ran", providertest.New(maintest.Step(respell+"\n"+answer))
	dir := testrepo.New(t, greeting)
	files{".env": fmt.Sprintf("DEBUG\nGIT_TRACE=%s\nLAB_BASE_URL=%s\n", mark, maintest.Model(t, model)[3])}.Write(t, dir)
	cmd := maintest.Command(t, "--model", "lab:m", "A typo")
	cmd.Dir = dir
	patch, _ := succeed(t, cmd, dir)
	contains(t, patch, "+Hello")
	if _, err := os.Stat(mark); err == nil {
		t.Error("git obeyed .env")
	}

	testrepo.Shell(t, dir, "git add .env")
	cmd = maintest.Command(t, "--model", "lab:m", "A typo")
	cmd.Dir = dir
	_, log, _ := maintest.Run(t, cmd)
	contains(t, log, ".env is not read, since git tracks it", "no known provider")
}

func TestTheIncludeThatIsNamedMendsTheTests(t *testing.T) {
	testenv.Long(t)
	dir := testrepo.New(t, files{"greeting": "Helo\n", "app.py": "", ".gitignore": "local_*\ntoken.json\n"})
	files{"local_settings.py": "KEY = 'secret'", "local_[a]": "", "token.json": ""}.Write(t, dir)
	args := []string{"A typo", "--test", "python3 -c 'import local_settings' && grep Hello greeting", "--max-iterations", "1"}
	cmd, model := command(t, dir, []string{respell + "\n" + answer}, args...)
	_, log := succeed(t, cmd, dir)
	contains(t, log, "git ignores it: local_[a], local_settings.py, token.json", "--include local_settings.py", "!--include token.json", "NOT accepted")
	contains(t, model.Requests()[0].Messages[1].Text, "absence: local_settings.py.")

	cmd, _ = command(t, dir, []string{respell + "\n" + answer}, append(args, "--include", "local_settings.py")...)
	_, log = succeed(t, cmd, dir)
	contains(t, log, "accepted: the tests failed before")
}

func TestAnEmptyPatchReplacesNothing(t *testing.T) {
	dir, out := testrepo.New(t, greeting), t.TempDir()
	files{"fix.patch": "earlier"}.Write(t, out)
	cmd, _ := command(t, dir, []string{"1"}, "A typo", "--max-iterations", "1", "--output", out+"/fix.patch")
	_, log, status := maintest.Run(t, cmd)
	contains(t, fmt.Sprint(log, testrepo.Read(t, out), status), "left as it was", "map[fix.patch:earlier] 1")
}

func TestAFullDiskLosesNoPatch(t *testing.T) {
	// The step fills the disk of the copy and of the sandbox's home.
	dir, disk := testrepo.New(t, greeting), testenv.SmallDisk(t, "24m")
	cmd, _ := command(t, dir, []string{respell + "\nrun_command('head -c 30000000 /dev/zero > $TMPDIR/filler')\n", answer}, "A typo", "--output", testenv.FullDisk(t)+"/fix.patch")
	cmd.Env = append(cmd.Env, "TMPDIR="+disk)
	patch, log, status := maintest.Run(t, cmd)
	if status != 1 || !strings.Contains(patch, "+Hello") || !strings.Contains(log, "no space left on device; it is printed on standard output instead") {
		t.Errorf("status %d, patch %q:\n%s", status, patch, log)
	}
}

func TestAClosedTerminalKeepsThePatchAndNoCopy(t *testing.T) {
	dir, temp, cache := testrepo.New(t, greeting), t.TempDir(), t.TempDir()
	cmd, model := command(t, dir, []string{respell}, "A typo")
	waiting := make(chan bool)
	model.Then(func(ctx context.Context, _ provider.Request) (provider.Reply, error) {
		close(waiting)
		<-ctx.Done()
		return provider.Reply{}, ctx.Err()
	})
	screen, terminal, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	cmd.Stdout, cmd.Stderr, cmd.Env = terminal, terminal, append(cmd.Env, "TMPDIR="+temp, "AGENTSMITH_CACHE="+cache)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-waiting
	screen.Close()
	_ = cmd.Process.Signal(syscall.SIGHUP)
	err = cmd.Wait()
	if left, _ := os.ReadDir(temp); cmd.ProcessState.ExitCode() != 1 || len(left) > 0 {
		t.Errorf("%v, and %v is left", err, left)
	}
	contains(t, fmt.Sprint(testrepo.Read(t, cache)), "unsaved/", "+Hello")
}
