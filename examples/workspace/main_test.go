package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/maintest"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestAKeyGivesAModelAndStaysOutOfThePage(t *testing.T) {
	s := start(t, nil, []string{"GROQ_API_KEY=gsk_hidden"})
	_, page := s.get(t, "/projects/new")
	testrepo.Contains(t, page, `value="groq:`, "!gsk_hidden", "!No model is set up")

	for args, want := range map[string]string{
		"--data " + s.data: "another workspace is using",
		"--addr " + strings.TrimPrefix(s.base, "http://"): "choose another address with --addr",
		"--addr 8390":   "want HOST:PORT",
		"--daily-cap 0": "must be more than 0",
		"--db " + filepath.Join(s.tmp, "typo.db"): "there is no database",
	} {
		stdout, stderr, status := maintest.Run(t, command(t, strings.Fields("--addr :0 "+args)...))
		if status == 0 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d after %s%s", args, status, stdout, stderr)
		}
	}
}
