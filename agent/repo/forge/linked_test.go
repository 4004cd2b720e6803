package forge_test

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/repo/forge"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func linkedIssues(t *testing.T, w *world) {
	p := w.newProject(t, w.PrivateRepo)
	p.Comment(t, w.ann, 1, "Write total = 2.")
	p.publish(t, p.prepare(t), p.fix(t, "HEAD", 2), forge.Description{Title: "Mend the total"}) // #2, which closes #1
	client := open(t, forge.Config{Repo: p.dir}, p.env)
	if client.Name() != p.FullName {
		t.Errorf("the name is %s", client.Name())
	}
	const text = "The total is wrong\n\nIt should be 2."
	for message, want := range map[string]string{
		"Mend it\n\nCloses: #1, and fixes #1":      text,
		"Resolves " + p.issue:                      text,
		"Fixes " + p.FullName + "#1":               text,
		"Mend the total (#2)":                      text,
		"Merge pull request #2 from ann/fix":       text,
		"Mend the total (issue1).":                 text,
		"See #1. Fixes #99":                        "",
		"Fixes bob/other#1":                        "",
		"Fixes " + w.URL + "/bob/another/issues/1": "",
	} {
		issues, err := client.Linked(t.Context(), message)
		testenv.Check(t, err)
		var texts []string
		for _, issue := range issues {
			texts = append(texts, issue.Text)
		}
		if got := strings.Join(texts, "|"); got != want {
			t.Errorf("%q gives %q", message, got)
		}
	}
	_, err := open(t, forge.Config{Repo: p.dir}, w.env("")).Linked(t.Context(), "Fixes #1")
	wantError(t, err, w.variable)
}
