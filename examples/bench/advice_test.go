package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testdb"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestAMistypedModelIsTriedOnce(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"message": "The model bgi does not exist"}}`, http.StatusNotFound)
	}))
	defer server.Close()
	t.Setenv("LAB_BASE_URL", server.URL)
	_, run := mbppTest(t)
	out, log := program(t, 1, append(run, "--db", testdb.SQLite(t), "--limit", "5", "--model", "lab:bgi")...)
	testrepo.Contains(t, out+log, "Not run   4", "lab:bgi is paused", "bgi does not exist", "check its name", "!the same command resumes")
}

func TestEveryMissingKeyIsNamedOnce(t *testing.T) {
	keys := []string{"GROQ_API_KEY", "OPENAI_API_KEY", "MISTRAL_API_KEY", "ANTHROPIC_API_KEY"}
	for _, key := range keys {
		t.Setenv(key, "")
	}
	_, log := program(t, 1, "run", "--suite", "custom", "--tasks", "unread.csv", "--model", "groq:a,groq:b,openai:c", "--fallback", "mistral:d", "--judge", "anthropic:e")
	if contains(t, log, keys...); strings.Count(log, "\n") != len(keys) {
		t.Errorf("want a line for each key:\n%s", log)
	}
}

func TestAReservedLabelNamesOnlyAFlagThatExists(t *testing.T) {
	for label, want := range map[string]string{
		"allow_hosts": "records --allow-host,", "workspace": "records --repos,", "grader_network": "records --grader-network,",
		"attach": "is reserved", "test_timeout": "is reserved",
	} {
		_, log := program(t, 2, "run", "--suite", "projects", "--scaffold", "empty", "--dry-run", "--label", label+"=x")
		contains(t, log, want)
	}
}
