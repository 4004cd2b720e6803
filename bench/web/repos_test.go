//go:build linux

package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestNoPageShowsASecretOrFollowsALink(t *testing.T) {
	const secret = "def leaked(): return 'sk-hidden'\n"
	outside := t.TempDir()
	testrepo.Files{"file.py": secret}.Write(t, outside)
	dir := testrepo.New(t, testrepo.Files{
		".gitignore": "ignored/\n", ".env": secret, "conf/secrets.yaml": secret, "deploy": "-----BEGIN PRIVATE KEY-----\nAAAA\n" + secret,
		"was/config": "", "a b#?%.py": "leaked = 'shown'\n",
	})
	testrepo.Files{"ignored/copy.py": secret, "new/.env.local": secret, ".git/notes": secret}.Write(t, dir)
	testrepo.Shell(t, dir, "ln -s "+outside+" out; ln -s "+outside+"/file.py README.md; ln -s .env env.py; git add -A; rm -r was; ln -s .git was; mkfifo pipe")
	s := serve(t, nil, web.Options{Data: filepath.Join(dir, "data")})
	repo := s.post("/repos", "source", dir)
	for name := range strings.FieldsSeq(".env conf/secrets.yaml deploy ignored/copy.py new/.env.local .git/notes out/file.py was/config was/notes pipe data/workspace.db " +
		"%2e%2e/" + filepath.Base(outside) + "/file.py %2F" + outside[1:] + "/file.py") {
		contains(t, s.get(repo+"/code/"+name), "404", "!sk-hidden")
	}
	contains(t, s.get(repo+"/code/env.py"), "a link to .env", "!sk-hidden")
	contains(t, s.get(repo+"/code/"), "/code/a%20b%23%3F%25.py", "!sk-hidden", "!ignored", "!deploy")
	contains(t, s.get(repo+"/code/a%20b%23%3F%25.py"), "shown")
	contains(t, s.get(repo+"/search?q=leaked"), "shown", "!sk-hidden")
	contains(t, s.get(s.post(repo+"/issues", "issue", "leaked() returns hidden")), "a b#?%.py", "!sk-hidden", "!deploy")
}

func TestImportRefusesWhatIsNoRepository(t *testing.T) {
	s, ran := serve(t, nil, web.Options{}), filepath.Join(t.TempDir(), "ran")
	for source, want := range map[string]string{
		"":                                "Give the path of a folder",
		"/no/such/folder":                 "There is no folder /no/such/folder",
		t.TempDir():                       "git init",
		testrepo.New(t, sums) + "/.git":   "no files checked out",
		"ext::sh -c touch% " + ran:        "That kind of URL is not cloned",
		"fd::3":                           "That kind of URL is not cloned",
		"helper://user:pass@127.0.0.1/a":  "That kind of URL is not cloned",
		"--upload-pack=touch " + ran:      "There is no folder",
		"http://user:pass/word@127.0.0.1": "percent-encoding",
	} {
		contains(t, s.post("/repos", "source", source), "422", want, "!user:pass")
	}
	// This one has the form of a URL, and git refuses it.
	s.await(s.post("/repos", "source", "ssh://-oProxyCommand=touch$IFS"+strings.ReplaceAll(ran, "/", "_")+"/a"), "blocked")
	if hostfs.Exists(ran) {
		t.Error("a URL has run a command")
	}
}

func TestAFolderIsImportedOnceHoweverItIsTyped(t *testing.T) {
	dir := testrepo.New(t, sums)
	t.Setenv("HOME", filepath.Dir(dir))
	s := serve(t, nil, web.Options{})
	for _, source := range []string{dir, " " + dir + "/\n", `"` + dir + `"`, "~/" + filepath.Base(dir)} {
		if got := s.post("/repos", "source", source); got != "/repos/1" {
			t.Errorf("%q: got %s", source, got)
		}
	}
	testenv.Check(t, os.RemoveAll(dir))
	contains(t, s.get("/repos/1/code/"), "is gone")
	contains(t, s.post("/repos/1/issues", "issue", "add"), "is gone")
}

func TestACloneIsUpdatedAndRemoved(t *testing.T) {
	dir, data := testrepo.New(t, sums), t.TempDir()
	s := serve(t, nil, web.Options{Data: data})
	repo := s.post("/repos", "source", "file://"+dir)
	s.await(repo, "Paste an issue")
	testrepo.Shell(t, dir, "echo 'later = 1' > later.py; git add -A; git commit -qm later")
	contains(t, s.get(repo+"/code/later.py"), "404")
	s.post(repo + "/update")
	s.await(repo+"/code/later.py", "200 OK")
	s.await(repo, "Paste an issue")
	s.post(repo + "/remove")
	if contains(t, s.get(repo), "404"); hostfs.Exists(data, "clones", "1") || !hostfs.Exists(dir, "later.py") {
		t.Error("the clone is left, or its source is gone")
	}
}

func TestAnIssueAsPeoplePasteIt(t *testing.T) {
	s := serve(t, nil, web.Options{})
	issues := s.post("/repos", "source", testrepo.New(t, sums)) + "/issues"
	for _, text := range []string{"# add is wrong\n\nIt subtracts.", "\ufeff\r\n# add is wrong\r\n\r\nIt subtracts.\r\n"} {
		contains(t, s.get(s.post(issues, "issue", text)), "<h1>add is wrong</h1>\n<small>", "calc.py:1")
	}
	contains(t, s.get(s.post(issues, "issue", "zzz")), "Nothing in the code resembles")
	contains(t, s.post(issues, "issue", " \n"), "The issue is empty")
	contains(t, s.post(issues, "issue", "#12"), "whole URL")
	contains(t, s.post(issues, "issue", strings.Repeat("a ", 600_000)), "more than 1 MiB")
	contains(t, s.post(issues, "issue", s.url+"/owner/name/pull/1"), "is a pull request")
}
