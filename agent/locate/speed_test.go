//go:build linux

package locate_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/internal/gitfs"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

// parseAll times CPython's parser on every Python file below a directory.
const parseAll = `
import ast, pathlib, sys, time, warnings
warnings.simplefilter("ignore")
start = time.perf_counter()
for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    try:
        ast.parse(path.read_bytes())
    except SyntaxError:
        pass
print(time.perf_counter() - start)`

// BenchmarkDjango compares a cold index of a checkout of Django with ast.parse
// on the same files. It then compares with the cold index that of a checkout 20
// commits earlier, and the mean query for Lite's issues about Django. Last
// come the cold index with the history, and the query on that.
func BenchmarkDjango(b *testing.B) {
	clone := testenv.Var(b, "AGENTSMITH_DJANGO", "a clone of Django")
	rows, err := records.Load(b.Context(), testenv.Data(b, "swebench/lite.jsonl"), nil)
	if err != nil {
		b.Fatal(err)
	}
	var issues []string
	var commit string
	for _, row := range rows {
		if row.String("repo") == "django/django" {
			issues = append(issues, row.String("problem_statement"))
		}
		if row.ID("instance_id") == "django__django-15851" {
			commit = row.String("base_commit")
		}
	}
	here, near := checkOut(b, clone, commit), checkOut(b, clone, commit+"~20")
	var peer, cold, warm, query, coldPast, queryPast float64
	for b.Loop() {
		out, err := exec.Command(testenv.Python(b), "-c", parseAll, here).Output()
		seconds, _ := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		peer += seconds
		if err != nil {
			b.Fatal(err)
		}
		var index *locate.Index
		cache := new(locate.Cache)
		cold += timed(b, func() (err error) {
			index, err = locate.Build(b.Context(), os.DirFS(here), locate.Options{Cache: cache})
			return err
		})
		warm += timed(b, func() (err error) {
			index, err = locate.Build(b.Context(), os.DirFS(near), locate.Options{Cache: cache})
			return err
		})
		meanQuery := func() (seconds float64) {
			for _, issue := range issues {
				seconds += timed(b, func() error { _, err := locate.Locator{}.Locate(b.Context(), index, issue); return err })
			}
			return seconds / float64(len(issues))
		}
		query += meanQuery()
		coldPast += timed(b, func() error {
			history, err := locate.ReadHistory(b.Context(), clone, commit)
			if err == nil {
				index, err = locate.Build(b.Context(), os.DirFS(here), locate.Options{History: history})
			}
			return err
		})
		queryPast += meanQuery()
	}
	b.ReportMetric(cold/float64(b.N), "cold-s")
	b.ReportMetric(cold/peer, "cold/ast.parse")
	b.ReportMetric(warm/cold, "neighbour/cold")
	b.ReportMetric(query/cold, "query/cold")
	b.ReportMetric(coldPast/cold, "history/cold")
	b.ReportMetric(queryPast/query, "history/query")
	status, _ := os.ReadFile("/proc/self/status")
	if m := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); m != nil {
		kB, _ := strconv.ParseFloat(string(m[1]), 64)
		b.ReportMetric(kB*1024/1e6, "peak-MB")
	}
}

func timed(b *testing.B, f func() error) float64 {
	start := time.Now()
	if err := f(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start).Seconds()
}

func checkOut(b *testing.B, clone, commit string) string {
	tree, err := gitfs.Open(b.Context(), clone, commit)
	if err != nil {
		b.Fatal(err)
	}
	defer tree.Close()
	dir := filepath.Join(b.TempDir(), "django")
	if err := os.CopyFS(dir, tree); err != nil {
		b.Fatal(err)
	}
	return dir
}
