package main

import (
	"archive/zip"
	"maps"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

func TestBrowserGeneratesAProject(t *testing.T) {
	u := newUser(t)
	first := project.Files{
		"sums/__init__.py": "def add(a, b):\n    return a * b\n", "README.md": "# Sums\n\n" + hostile + "\n",
		"test_sums.py": "from sums import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
	}
	healed := project.Files{"sums/__init__.py": "def add(a, b):\n    return a + b\n"}
	model := providertest.New(first.JSON()).Say(healed.JSON())
	flags := scripted(t, model, draft{2, `{"files": {"sums/__init__.py": "def add(a, b):\n`, nil})
	u.logIn(start(t, nil, nil, flags...))
	u.Click("nav [href='/projects/new']")
	u.at("/projects/new")
	u.screen("new-project")
	u.send("#spec", "Sums\n\nWrite a package with add(a, b).")
	u.sees("#step-1", "sums/__init__.py", "0 passed, 1 failed", "assert 2 == 3")
	u.sees("#live", "Version 2", "def add(a, b):")
	u.screen("project-running")

	u.stop()
	u.server = start(t, u.server, nil, flags...)
	u.sees("#state", "Interrupted")
	u.send("#feedback", "")
	u.sees("#state", "Tests pass")
	testrepo.Contains(t, told(model), "Write a package", "return a * b", "assert 2 == 3")
	u.Click("#to-review")
	u.sees("main", "1 passed, 0 failed", "return a + b", hostile)
	u.screen("project-review")
	_, archive := u.get(t, u.Eval("document.querySelector('[download]').getAttribute('href')"))
	u.Click("#tabs [href$='/code/']")
	u.Click(".files .dir")
	u.at("/jobs/1/code/sums")
	u.Click(".files a")
	u.sees(".source", "return a + b")
	u.screen("project-file")

	unzipped, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	testenv.Check(t, err)
	got, err := project.Load(unzipped)
	if maps.Copy(first, healed); err != nil || !maps.Equal(got, first) {
		t.Errorf("the download has %q, %v", got, err)
	}
}
