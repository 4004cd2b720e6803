package mbpp_test

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// BenchmarkGradeReferences grades the 974 reference solutions, and runs each in
// an unconfined interpreter of its own, with one worker for each core. Both use the
// system's Python, since that of a version manager can take far longer to start.
func BenchmarkGradeReferences(b *testing.B) {
	path := testenv.Data(b, "mbpp/mbpp.jsonl")
	rows, err := records.Load(b.Context(), path, nil)
	if err != nil {
		b.Fatal(err)
	}
	const python = "/usr/bin/python3"
	all := func(grade func(*records.Record) error) time.Duration {
		start := time.Now()
		var group errgroup.Group
		group.SetLimit(runtime.NumCPU())
		for _, row := range rows {
			group.Go(func() error { return grade(row) })
		}
		if err := group.Wait(); err != nil {
			b.Fatal(err)
		}
		return time.Since(start)
	}
	var ours, plain time.Duration
	o := options(b)
	o.Config.Python = python
	suite := load(b, path, o)
	for b.Loop() {
		ours += all(func(row *records.Record) error {
			v, err := suite.Grade(b.Context(), bench.Submission{TaskID: row.ID("task_id"), Solution: row.String("code")})
			if v.Status != bench.Resolved {
				b.Errorf("task %s: %+v", row.ID("task_id"), v)
			}
			return err
		})
		plain += all(func(row *records.Record) error {
			parts := append([]string{row.String("code"), row.String("test_setup_code")}, row.Strings("test_list")...)
			return exec.Command(python, "-I", "-c", strings.Join(parts, "\n")).Run()
		})
	}
	b.ReportMetric(ours.Seconds()/float64(b.N), "ours-s")
	b.ReportMetric(plain.Seconds()/float64(b.N), "unconfined-s")
	b.ReportMetric(float64(plain)/float64(ours), "times-faster")
}
