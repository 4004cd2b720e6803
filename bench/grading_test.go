package bench_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/toy"
)

// An echoGrader gives the text of a log as the reason of its verdict.
type echoGrader struct{ toy.Suite }

func (echoGrader) GradeLog(_ context.Context, log bench.TestLog) (bench.Verdict, error) {
	return bench.Verdict{Status: bench.Failed, Reason: log.Text}, nil
}

func TestALogIsGradedWhateverItsBytes(t *testing.T) {
	for data, want := range map[string]string{
		"caf\xe9\r\nPASSED\r\n":          "caf\uFFFD\nPASSED\n",
		"\xff\xfeo\x00k\x00\r\x00\n\x00": "ok\n", // as PowerShell redirects
	} {
		dir := t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, "0"), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, "0", "test_output.txt"), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		all, err := bench.Grading{Suite: echoGrader{toy.Suite{Tasks: 1}}}.Logs(t.Context(), dir)
		if err != nil || len(all) != 1 || all[0].Verdict.Reason != want {
			t.Errorf("%q: %+v, %v", data, all, err)
		}
	}
}
