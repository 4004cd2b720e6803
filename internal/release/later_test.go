package release

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/durable"
	"github.com/agentsmith/agentsmith/agent/repo/saved"
	"github.com/agentsmith/agentsmith/bench/external"
	"github.com/agentsmith/agentsmith/bench/locbench"
	"github.com/agentsmith/agentsmith/bench/mine"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/bench/swebench"
	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/mcp"
	"github.com/agentsmith/agentsmith/provider"
)

func errorOf[T any](_ T, err error) error { return err }

// refusesUntouched checks that open fails for the version of the file at path, and leaves it as it is.
func refusesUntouched(t *testing.T, path string, open func() error) {
	t.Helper()
	before, err := os.ReadFile(path)
	testenv.Check(t, err)
	if err := open(); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("want a refusal of the version, got %v", err)
	}
	if after, err := os.ReadFile(path); err != nil || string(after) != string(before) {
		t.Errorf("%s has been changed: %v", path, err)
	}
}

func TestALaterFileIsRefusedUntouched(t *testing.T) {
	version := regexp.MustCompile(`(version"?\s*[:=]\s*)\d+`)
	mining := func(t *testing.T, path string) error {
		return errorOf(mine.Run(t.Context(), miningOptions(t, strings.TrimSuffix(path, ".rejected"))))
	}
	for _, c := range []struct {
		sample string
		open   func(t *testing.T, path string) error
	}{
		{"trajectory-3.json", func(t *testing.T, path string) error {
			dir, name := filepath.Split(path)
			return json.Unmarshal([]byte(testrepo.Read(t, dir)[name]), new(agent.Result))
		}},
		{"conversation-1/conversation.json", func(t *testing.T, path string) error {
			return errorOf(durable.Open(t.Context(), filepath.Dir(path), nil))
		}},
		{"repairs-1/20270101-075000-000aaa.json", func(_ *testing.T, path string) error {
			return errorOf(saved.Dir(filepath.Dir(path)).Load("20270101-075000-000aaa"))
		}},
		{"mcp-tokens-1/860f397d79ff2d414df3ffc70b59cb27.json", func(t *testing.T, path string) error {
			refuse := inProcess(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
			return errorOf(mcp.Connect(t.Context(), mcp.Config{URL: "http://127.0.0.1/mcp", Transport: refuse, OAuth: &mcp.OAuth{TokenDir: filepath.Dir(path)}}))
		}},
		{"mined-1.jsonl", mining},
		{"mined-1.jsonl.rejected", mining},
		{"mined-1.jsonl", func(t *testing.T, path string) error {
			return errorOf(swebench.Load(t.Context(), path, swebench.Options{}))
		}},
		{"chats-1/test-tasks.jsonl", func(t *testing.T, path string) error {
			return errorOf(locbench.Load(t.Context(), path, locbench.Options{}))
		}},
		{"chats-1/train.jsonl", func(t *testing.T, path string) error { return errorOf(resumeTraining(t, path, t.TempDir())) }},
		{"training-1/training.json", func(t *testing.T, path string) error {
			return errorOf(resumeTraining(t, "testdata/chats-1/train.jsonl", filepath.Dir(path)))
		}},
		{"agent-1/agent.toml", func(_ *testing.T, path string) error { return errorOf(external.Load(path)) }},
		{"prices-1.json", func(_ *testing.T, path string) error { return errorOf(provider.LoadPrices(path)) }},
		{"recording-1.jsonl", func(_ *testing.T, path string) error { return errorOf(provider.OpenRecording(path)) }},
	} {
		t.Run(c.sample, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), filepath.Base(c.sample))
			testenv.Check(t, os.WriteFile(path, version.ReplaceAll(read(t, c.sample), []byte("${1}99")), 0o600))
			refusesUntouched(t, path, func() error { return c.open(t, path) })
		})
	}
}

func TestALaterDatabaseIsRefusedUntouched(t *testing.T) {
	runs := scratch(t, "runs-4.db")
	execSQLite(t, runs, "UPDATE schema_version SET version = 99")
	refusesUntouched(t, runs, func() error { return errorOf(store.Open(t.Context(), runs)) })

	workspace := restoreWorkspace(t, t.TempDir())
	execSQLite(t, workspace, "PRAGMA user_version = 99")
	refusesUntouched(t, workspace, func() error { return errorOf(web.Open(web.Options{Data: filepath.Dir(workspace)})) })
}
