package forge

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// maxDepth ends submodules that contain themselves.
const maxDepth = 3

// Clone clones Config.Repo into dir, with its history and tags. If Config.Repo is
// not a URL, it clones the repository. dir must be empty or absent.
//
// It takes only those submodules that lie on the same server as the repository,
// since a repository may not choose where the host connects.
func (c *Client) Clone(ctx context.Context, dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("forge: cannot clone into %s, which is not empty", dir)
	}
	return c.download(ctx, dir, "cloning", func(l login, url string) error {
		_, err := l.git(ctx, "", url, "clone", "--quiet", "--template=", "--origin=origin", "--no-recurse-submodules", "--", url, dir)
		return err
	})
}

// Update checks out the latest commit of the default branch in a clone that [Client.Clone] has
// made, even if that branch was rewritten or renamed. It moves none of the clone's own branches.
func (c *Client) Update(ctx context.Context, dir string) error {
	return c.download(ctx, dir, "updating from", func(l login, url string) error {
		_, err := l.git(ctx, dir, url, "fetch", "--quiet", "--tags", "--force", "--prune", "--no-recurse-submodules", "--", url,
			"HEAD", "refs/heads/*:refs/remotes/origin/*")
		if err == nil {
			_, err = l.git(ctx, dir, url, "checkout", "--quiet", "--detach", "--no-recurse-submodules", "FETCH_HEAD") // the first that was fetched
		}
		return err
	})
}

// A transfer is what git does to fill a clone from url.
type transfer func(l login, url string) error

// download fills dir, and then its submodules. Errors say what it was doing.
func (c *Client) download(ctx context.Context, dir, doing string, fill transfer) error {
	source, hosted := c.source, c.hosted
	if source == nil {
		if c.tracker == nil {
			return errors.New("forge: there is no URL to clone")
		}
		if _, err := c.tracker.describe(ctx); err != nil {
			return wrap(err)
		}
		r, err := parseRemote(c.tracker.gitURL())
		if err != nil {
			return wrap(err)
		}
		source, hosted = &r, c.tracker
	}
	used, err := tryLogins(ctx, *source, hosted, fill)
	if err != nil {
		return fmt.Errorf("forge: %s %s: %w", doing, source.text, err)
	}
	c.addSubmodules(ctx, dir, *source, used, maxDepth)
	return wrap(ctx.Err())
}

// tryLogins tries the least that may do: a login in the URL, then none, then the
// forge's token. It returns the login that worked.
func tryLogins(ctx context.Context, source remote, hosted *repository, fill transfer) (login, error) {
	try := func(l login, url string) (login, error) { return l, fill(l, url) }
	if source.login != nil {
		password, given := source.login.Password()
		root := url.URL{Scheme: source.url.Scheme, Host: source.url.Host, Path: "/"}
		if l, err := try(login{root.String(), source.login.Username(), password}, source.text); err == nil || given {
			return l, err
		}
	}
	l, err := try(login{}, source.text)
	if err == nil || ctx.Err() != nil || hosted == nil || !source.isWeb() {
		return l, err
	}
	if !hosted.site.logIn(ctx) {
		return l, fmt.Errorf("%w; if it is private, %s", err, hosted.site.advice)
	}
	if _, err := hosted.describe(ctx); err != nil { // it explains more than git does
		return l, err
	}
	return try(hosted.site.login(), hosted.gitURL())
}

// addSubmodules fills the submodules of dir. They get a login only if the
// repository itself needed it, or a public one could fetch the user's private ones.
func (c *Client) addSubmodules(ctx context.Context, dir string, source remote, l login, depth int) {
	g := hostgit.Git{Dir: dir}
	entries, _ := g.List(ctx, "", "config", "-z", "--no-includes", "--blob=HEAD:.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, entry := range entries {
		key, path, _ := strings.Cut(entry, "\n")
		section := strings.TrimSuffix(key, ".path")
		err := addSubmodule(ctx, dir, section, path, source, l)
		if err != nil && ctx.Err() == nil {
			_, _ = g.Line(ctx, "config", "--remove-section", section)
			c.notify(quote(fmt.Sprintf("The submodule %s is left out: %v.", path, err)))
		} else if err == nil && depth > 1 {
			c.addSubmodules(ctx, filepath.Join(dir, path), source, l, depth-1)
		}
	}
}

func addSubmodule(ctx context.Context, dir, section, path string, source remote, l login) error {
	if !filepath.IsLocal(path) {
		return errors.New("its path leaves the repository")
	}
	g := hostgit.Git{Dir: dir}
	pathspec := ":(literal)" + path
	if _, err := g.Line(ctx, "submodule", "--quiet", "init", "--", pathspec); err != nil { // resolves a relative URL
		return err
	}
	text, _ := g.Line(ctx, "config", "--get", section+".url")
	r, err := parseRemote(text)
	if err != nil || r.url.Scheme == "file" || !sameOrigin(r.url, source.url) {
		return errors.New("it is not on the repository's own server")
	}
	_, err = l.git(ctx, dir, r.text, "submodule", "--quiet", "update", "--checkout", "--", pathspec)
	return err
}
