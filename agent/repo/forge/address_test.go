package forge

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Nothing here makes a request.
func TestWhereTokensGo(t *testing.T) {
	const enterprise = "GITHUB_API_URL=https://ghe.example/api/v3/"
	for _, c := range []struct{ issue, repo, setting, want string }{
		{"https://github.com/a/b/issues/1", "", "", "https://github.com/a/b https://api.github.com HUB"},
		{" http://WWW.GitHub.com/a/b/issues/1/#issuecomment-2\n", "", "", "https://github.com/a/b https://api.github.com HUB"},
		{"github.com/a/b/issues/1?q=@me", "", "GITHUB_API_URL=https://api.github.com", "https://github.com/a/b https://api.github.com HUB"},
		{"https://github.com/a/b/issues/1", "", "GITEA_URL=https://github.com", "https://github.com/a/b https://api.github.com HUB"},
		{"https://github.com/a/b/issues/1", "", enterprise, "https://github.com/a/b https://api.github.com -"},
		{"http://ghe.example/a/b/issues/1", "", enterprise, "https://ghe.example/a/b https://ghe.example/api/v3 HUB"},
		{"https://x.ghe.example/a/b/issues/1", "", "GITHUB_API_URL=https://api.x.ghe.example", "https://x.ghe.example/a/b https://api.x.ghe.example HUB"},
		{"", "git@github.com:a/b.git", "", "https://github.com/a/b https://api.github.com HUB"},
		{"", "ssh://git@ssh.github.com:443/a/b", "", "https://github.com/a/b https://api.github.com HUB"},
		{"https://github.com/a/b/issues/1", "git@work:a/b.git", "", "https://github.com/a/b https://api.github.com HUB"},
		{"https://github.com.example/a/b/issues/1", "", "", "https://github.com.example/a/b https://github.com.example TEA?"},
		{"https://github.com@tea.example/a/b/issues/1", "", "", "https://tea.example/a/b https://tea.example TEA?"},
		{"http://tea.example/a/b/issues/1", "", "", "http://tea.example/a/b http://tea.example -"},
		{"http://tea.example/a/b/issues/1", "", "GITEA_URL=http://tea.example", "http://tea.example/a/b http://tea.example TEA"},
		{"http://www.tea.example/a/b/issues/1", "", "GITEA_URL=https://tea.example/api/v1", "https://tea.example/a/b https://tea.example TEA"},
		{"https://tea.example/x/a/b/issues/1", "", "GITEA_URL=https://tea.example/git", "https://tea.example/x/a/b https://tea.example/x -"},
		{"https://tea.example:8443/a/b/issues/1", "", "GITEA_URL=https://tea.example", "https://tea.example:8443/a/b https://tea.example:8443 -"},
		{"", "ssh://git@tea.example:2222/a/b.git", "GITEA_URL=https://tea.example/git", "https://tea.example/git/a/b https://tea.example/git TEA"},
		{"https://tea.example:3000/a/b/issues/1", "git@tea.example:a/b", "", "https://tea.example:3000/a/b https://tea.example:3000 TEA?"},
		{"https://evil.example/a/b/issues/1", "git@tea.example:a/b", "", "https://evil.example/a/b https://evil.example -"},
		{"https://tea.example/a/issues/issues/1", "file:///a/b", "", "https://tea.example/a/issues https://tea.example TEA?"},

		{"https://github.com/a/b/pull/1/files", "", "", "is a pull request"},
		{"https://tea.example/a/b/pulls/1", "", "", "is a pull request"},
		{"https://github.com/a/b", "", "", "is not the URL of an issue"},
		{"https://github.com/a/../issues/1", "", "", "is not the URL of an issue"},
		{"https://github.com/a/b/issues/99999999999999999999", "", "", "is not the URL of an issue"},
		{"https://lab.example/a/b/-/issues/1", "", "", "is not the URL of an issue"},
		{"", "file:///a/b", "", "a pull request needs"},
		{"https://github.com/a/b/issues/1", "", "GITEA_URL=tea.example", "GITEA_URL must be a URL"},
	} {
		name, value, _ := strings.Cut(c.setting, "=")
		env := map[string]string{"GH_TOKEN": "HUB\n", "GITEA_TOKEN": "TEA", name: value}
		client, err := New(t.Context(), Config{Issue: c.issue, Repo: c.repo, PullRequest: true, Getenv: func(name string) string { return env[name] }})
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: %v", c, err)
			}
			continue
		}
		s := client.home.site
		token := cmp.Or(s.token, "-")
		if s.reserve != "" {
			token = s.reserve + "?"
		}
		if got := fmt.Sprint(client.home, " ", s.api, " ", token); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestKindsOfArgument(t *testing.T) {
	for s, want := range map[string]string{
		"https://github.com/a/b/issues/1": "issue git", "github.com/a/b/issues/1": "issue", "https://x.example/a is down": "git",
		"git@github.com:a/b.git": "git", "host:a/b": "git", "ssh://host/a": "git", "file:///a": "git", "git@[::1]:a": "git",
		".": "", "a/b:c": "", `C:\shop`: "", "C:/shop": "", "ext::sh -c x": "", "fd::1": "", "-oProxyCommand=x:y": "", "bug.md": "", "": "",
	} {
		if IsIssueURL(s) != strings.Contains(want, "issue") || IsGitURL(s) != strings.Contains(want, "git") {
			t.Errorf("%q: issue %v, git %v", s, IsIssueURL(s), IsGitURL(s))
		}
	}
}

func checkPassword(t *testing.T, before, after string) {
	const secret = "s3cr3t"
	for _, form := range []string{"https://ann:%s@tea.example/a/b/issues/1", "ssh://ann:%s@tea.example/a/b", "ftp://ann:%s@tea.example/a"} {
		s := fmt.Sprintf(form, before+secret+after)
		shown := Redact(s)
		for _, config := range []Config{{Issue: s}, {Repo: s, PullRequest: true}} {
			config.Getenv = func(string) string { return "" }
			if config.Repo != "" && !IsGitURL(s) {
				continue
			}
			if client, err := New(t.Context(), config); err != nil {
				shown += " " + err.Error()
			} else {
				shown += fmt.Sprint(" ", client.tracker, " ", client.home)
			}
		}
		if strings.Contains(shown, secret) {
			t.Errorf("%q is shown as %s", s, shown)
		}
	}
}

func TestNoPasswordIsShown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "/", "#", "?", "@", ":", "%", "%2F", "12", "a", " ", "\n", "[", "#issue"}
	for range 1000 {
		checkPassword(t, jumble(random, pieces, 3), jumble(random, pieces, 3))
	}
}

func FuzzPassword(f *testing.F) {
	f.Add("12/", "#")
	f.Fuzz(checkPassword)
}

func jumble(random *rand.Rand, pieces []string, most int) string {
	var b strings.Builder
	for range random.IntN(most + 1) {
		b.WriteString(pieces[random.IntN(len(pieces))])
	}
	return b.String()
}
