package forge_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestActionPassesItsInputsAsTheyAre(t *testing.T) {
	script, err := filepath.Abs("../../../.github/actions/fix/run.sh")
	testenv.Check(t, err)
	dir := testrepo.New(t, testrepo.Files{"fix": "#!/bin/sh\nprintf '[%s]' \"$@\"; echo '::error::from a model' >&2; exit 3\n"})
	temp := t.TempDir()
	run := func(inputs ...string) (string, int) {
		cmd := exec.Command(testenv.Program(t, "bash"), script, "./fix")
		cmd.Dir = dir
		cmd.Env = append(inputs, "PATH="+os.Getenv("PATH"), "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+filepath.Join(temp, "output"))
		log, _ := cmd.CombinedOutput()
		return string(log), cmd.ProcessState.ExitCode()
	}
	log, status := run("FIX_MODEL=a:b", "FIX_ISSUE=http://127.0.0.1:1/a/b/issues/1", `FIX_TEST=pytest -k "a b" $(date) *`,
		"FIX_MAX_COST=2", "FIX_STRICT=true", "FIX_FLAGS=--read=/a b\r\n\r\n  --no-locate\n")
	equal(t, status, 3)
	files := testrepo.Read(t, temp)
	result := files[filepath.Base(strings.TrimSpace(files["output"]))]
	equal(t, result, `[--repo][.][--issue][http://127.0.0.1:1/a/b/issues/1][--pr][--model][a:b][--test][pytest -k "a b" $(date) *]`+
		`[--max-cost][2][--strict][--read=/a b][--no-locate][--json]`)
	first, rest, _ := strings.Cut(log, "\n")
	equal(t, rest, "::error::from a model\n"+result+"\n::"+strings.TrimPrefix(first, "::stop-commands::")+"::\n")

	log, status = run("FIX_MODEL=a:b")
	equal(t, status, 2)
	testrepo.Contains(t, log, "The input issue is not a URL")
}
