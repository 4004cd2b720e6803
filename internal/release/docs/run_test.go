package docs

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

// The commands of a page run in order in one shell, in a copy of the fixtures.
func TestCommandsRun(t *testing.T) {
	testenv.Long(t)
	all := commands(t)
	m := newMachine(t, all)
	checked := lo.CountBy(all, listed)
	t.Logf("%d commands are run, and %d only checked", len(all)-checked, checked)

	for page, commands := range lo.GroupBy(all, func(command piece) string { return command.page }) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			var script string
			for _, command := range commands {
				if listed(command) {
					checkOnly(t, m, command)
				} else if what := obstacle(command); what != "" {
					t.Fatalf("%s: a test cannot run a command with %s", command, what)
				} else { // -e alone lets a && b pass when a fails
					script += fmt.Sprintf("echo '== %s'\n%s(($? == 0))\n", command, withStandIns(command.text))
				}
			}
			if script == "" {
				return
			}
			if !strings.Contains(script, "bench run") { // the page is about results that are there already
				script = "mv ~/experiments.db .\n" + script
			}
			home := t.TempDir()
			testrepo.Shell(t, m.fixtures, "cp -a . "+home)
			if out, err := m.bash(t, home, "-c", read(t, "testdata/shell.sh")+script); err != nil {
				t.Errorf("%v, at %s", err, out[max(0, strings.LastIndex(out, "== "+page)):])
			}
		})
	}
}

// bash runs in a home folder, with nothing of this process's environment but what the machine passes on.
func (m machine) bash(t *testing.T, home string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-e", "-o", "pipefail"}, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = home, append([]string{"HOME=" + home}, m.env...), time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.CombinedOutput()
	return string(out), err
}
