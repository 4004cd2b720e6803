package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench/temporal"
	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestABillWithoutAPriceFile(t *testing.T) {
	tasks, run := mbppTest(t)
	server := httptest.NewServer(providertest.Handler(mbppscript.Model(tasks, mbppscript.Python)))
	defer server.Close()
	t.Setenv("GROQ_API_KEY", "key")
	t.Setenv("GROQ_BASE_URL", server.URL)
	t.Setenv("LLAMACPP_BASE_URL", server.URL)
	t.Setenv("LLM_API_KEY", "")
	db := testdb.SQLite(t)
	run = slices.Clip(append(run, "--db", db, "--ids", "11", "--max-cost", "1", "--max-total-cost", "1"))

	out, _ := program(t, 0, append(run, "--model", "groq")...)
	testrepo.Contains(t, out, "Verified  1 of 1", "$0.", " (catalogue 20")
	out, _ = program(t, 0, append(run, "--model", "llamacpp:small")...)
	testrepo.Contains(t, out, "Verified  1 of 1", " s, local", "!$")
	out, log := program(t, 1, append(run, "--model-name", "proxied", "--provider-url", server.URL)...)
	testrepo.Contains(t, out+log, " s, local", "name a price file with --prices")

	report := []string{"report", "--db", db, "--format", "markdown"}
	out, _ = program(t, 0, report...)
	testrepo.Contains(t, out, `\$0.`, "catalogue 20", " local |")

	prices := filepath.Join(t.TempDir(), "prices.json")
	testenv.Check(t, os.WriteFile(prices, []byte(`{"models": {"`+openai.Presets()[0].Model+`": {"input": 0, "output": 0}}}`), 0o600))
	out, _ = program(t, 0, append(report, "--prices", prices)...)
	testrepo.Contains(t, out, "| file ", "!catalogue")
	out, _ = program(t, 0, "compare", "--db", db, "--prices", prices)
	testrepo.Contains(t, out, " file ", "!catalogue")
	program(t, 2, append(report, "--prices", prices, "--output", prices)...)
}

func TestPricesThatComeLate(t *testing.T) {
	tasks, run := mbppTest(t)
	server := httptest.NewServer(providertest.Handler(mbppscript.Model(tasks, mbppscript.Python)))
	defer server.Close()
	t.Setenv("LAB_BASE_URL", server.URL)
	db, dir := testdb.SQLite(t), t.TempDir()
	run = slices.Clip(append(run, "--db", db, "--ids", "11", "--model", "lab:big,lab:small", "--max-total-cost", "500"))
	_, log := program(t, 1, run...)
	const file = `{"models": {"lab:big": {"input": 0.30, "output": 0.60}, "lab:small": {"input": 0.30, "output": 0.60}}}`
	testrepo.Contains(t, log, file)

	prices, table := filepath.Join(dir, "prices.json"), filepath.Join(dir, "r.CSV")
	testenv.Check(t, os.WriteFile(prices, []byte(strings.NewReplacer("0.30", "1000", "0.60", "0").Replace(file)), 0o600))
	out, _ := program(t, 0, append(run, "--prices", prices)...)
	// Each model has made one call without a price and two with it, of 100 input tokens each.
	testrepo.Contains(t, out, "$0.6000 (file)", "give the same --prices", "!unknown")

	t.Setenv("LAB_BASE_URL", "") // stored results need no provider
	out, _ = program(t, 0, "compare", "--db", db, "--prices", prices, "lab:small", "lab:big")
	testrepo.Contains(t, out, "each cost $0.20")
	program(t, 0, "export", "--db", db, "--prices", prices, "--output", table)
	text, err := os.ReadFile(table)
	testenv.Check(t, err)
	testrepo.Contains(t, string(text), "task_id,status,", ",0.30000000,")
	program(t, 2, "export", "--db", db, "--prices", prices, "--output", prices)
}

func TestAWorkerTakesTheExperimentsPricesUnlessItHasItsOwn(t *testing.T) {
	own := filepath.Join(t.TempDir(), "prices.json")
	testenv.Check(t, os.WriteFile(own, []byte(`{"models": {"small": {"input": 0, "output": 0}}}`), 0o600))
	server := httptest.NewServer(providertest.Handler(providertest.New("a", "b")))
	defer server.Close()
	t.Setenv("LAB_BASE_URL", server.URL)
	f := parseWorker(cli.New("", []string{"--temporal", "unused", "--db", "unused", "--prices", own}))
	defer f.Close()
	// The order's suite is none, so that no executor starts. The models come before it.
	e, _ := f.open(t.Context(), temporal.Order{Models: []string{"lab:big", "lab:small"}, Hints: map[string]string{
		"model": "lab:big\nlab:small", "prices": `{"lab:big": {"input": 1000000}, "lab:small": {"input": 1000000}}`,
	}})
	if len(e.Models) != 2 {
		t.Fatal(f.Check())
	}
	for i, m := range e.Models {
		reply, err := m.Provider.Complete(t.Context(), provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Text: "hi"}}})
		if u := reply.Usage; err != nil || u.Input == 0 || u.Dollars == nil || *u.Dollars != float64(u.Input*(1-i)) {
			t.Errorf("%s: %+v, %v", m.Name, u, err)
		}
	}
}
