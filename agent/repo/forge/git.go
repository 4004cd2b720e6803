package forge

// This file runs the git commands that reach a server.

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// A login is what git presents to the URLs under scope. With the zero login it
// has only the user's own helpers and keys.
type login struct{ scope, user, password string }

// login returns the site's token as git takes it. Both forges ignore the name.
func (s *site) login() login { return login{s.web.String() + "/", "x-access-token", s.token} }

func (l login) encoded() string {
	return base64.StdEncoding.EncodeToString([]byte(l.user + ":" + l.password))
}

// environment keeps git from asking anything, and gives it the login for url.
func (l login) environment(url string) []string {
	protocols := "https:http:ssh:git"
	if strings.HasPrefix(strings.ToLower(url), "file:") {
		protocols = "file"
	}
	env := []string{
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never",
		"SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force", // unlike BatchMode, this leaves the user's ssh command alone
		"GIT_ALLOW_PROTOCOL=" + protocols,
		"GIT_LFS_SKIP_SMUDGE=1", // .lfsconfig can name any server
		"GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=300",
	}
	if l.scope == "" || !strings.HasPrefix(url, l.scope) {
		return env
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // the user's own settings come first
	for _, setting := range [][2]string{
		{"http." + url + ".extraHeader", ""}, // drops one that a CI checkout has left
		{"http." + url + ".extraHeader", "Authorization: Basic " + l.encoded()},
		{"http." + url + ".followRedirects", "false"}, // git would take the header along
		{"credential.helper", ""},
	} {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))
}

// git runs a command in dir that talks to url. It returns the output even if it fails.
func (l login) git(ctx context.Context, dir, url string, args ...string) (string, error) {
	var stdout strings.Builder
	stderr := clip.Ends(4096)
	cmd := hostgit.Git{Dir: dir, Env: l.environment(url)}.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, stderr
	cmd.WaitDelay = time.Second // git's helpers outlive it, and hold the pipes
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case stderr.String() == "":
		return stdout.String(), fmt.Errorf("git %s: %w", args[0], err)
	case l.scope != "" && strings.Contains(stderr.String(), "terminal prompts disabled"): // git would ask for another
		return "", errors.New("the server refuses the login")
	default:
		return stdout.String(), errors.New(quote(strings.ReplaceAll(stderr.String(), "fatal: ", ""), l.encoded(), cmp.Or(l.password, l.user)))
	}
}

// git runs a command in dir that talks to r, with the site's token.
func (r *repository) git(ctx context.Context, dir string, args ...string) (string, error) {
	return r.site.login().git(ctx, dir, r.gitURL(), args...)
}

// branches returns the commit of each of r's branches.
func (r *repository) branches(ctx context.Context, dir string) (map[string]string, error) {
	output, err := r.git(ctx, dir, "ls-remote", "--heads", r.gitURL())
	if err != nil {
		return nil, fmt.Errorf("listing the branches of %s with %s: %w", r, r.site.variable(), err)
	}
	tips := map[string]string{}
	for line := range strings.Lines(output) {
		if hash, name, ok := strings.Cut(strings.TrimSpace(line), "\trefs/heads/"); ok {
			tips[name] = hash
		}
	}
	return tips, nil
}

// contains reports whether commit is in the history of a branch of r, whose
// latest commit is tip. It may add objects to dir, but moves no ref.
func (r *repository) contains(ctx context.Context, dir, branch, tip, commit string) (bool, error) {
	if tip == "" {
		return false, nil
	}
	if _, err := resolve(ctx, dir, tip); err != nil {
		_, err := r.git(ctx, dir, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc",
			r.gitURL(), "refs/heads/"+branch)
		if err != nil {
			return false, fmt.Errorf("fetching %s from %s: %w", branch, r, err)
		}
	}
	return isAncestor(ctx, dir, commit, tip), nil
}

// push moves a branch of r to commit, if that only adds to it. It sends nothing
// else, whatever the user's settings say, and reports whether the branch is new.
func (r *repository) push(ctx context.Context, dir, commit, branch string, flags ...string) (created bool, err error) {
	output, err := r.git(ctx, dir, slices.Concat(
		[]string{"push", "--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"},
		flags, []string{r.gitURL(), commit + ":refs/heads/" + branch})...)
	for line := range strings.Lines(output) {
		switch fields := strings.Split(strings.TrimSpace(line), "\t"); {
		case fields[0] == "*":
			created = true
		case fields[0] == "!" && err != nil:
			return false, fmt.Errorf("%s: %w", quote(fields[len(fields)-1], r.site.token), err)
		}
	}
	return created, err
}

// resolve returns the hash of a commit that dir has.
func resolve(ctx context.Context, dir, commit string) (string, error) {
	return hostgit.Git{Dir: dir}.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", commit+"^{commit}")
}

// isAncestor reports whether dir knows commit to be older, or to follow from it.
func isAncestor(ctx context.Context, dir, older, commit string) bool {
	_, err := hostgit.Git{Dir: dir}.Line(ctx, "merge-base", "--is-ancestor", "--end-of-options", older, commit)
	return err == nil
}
