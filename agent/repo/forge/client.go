package forge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// A Config is what the user has asked for. It decides where tokens may go, so
// none of it should come from an issue or a model.
type Config struct {
	// Repo is the user's repository: a git URL or a local directory. If it is
	// empty, the issue's repository is meant.
	Repo string
	// Issue is the URL of the issue, or empty for an issue that is on no forge.
	Issue string
	// PullRequest says that a pull request is wanted. [Client.Prepare] needs it.
	PullRequest bool
	// Getenv gives the tokens and the forges' URLs. The default is [os.Getenv].
	Getenv func(name string) string
	// Notify, if set, gets a sentence for the user before each wait for a rate
	// limit, and for each submodule that a clone leaves out.
	Notify func(note string)
}

// A Client deals with the forges of one issue and one repository. It is not
// safe for concurrent use.
type Client struct {
	tracker *repository // the issue's, or nil
	number  int
	source  *remote     // Config.Repo, if it is a URL
	hosted  *repository // the same, if it can be on a forge
	origin  *repository // where the user's repository lies, if that can be a forge
	home    *repository // where a pull request goes; nil if none is wanted
	notify  func(string)
}

// New checks the URLs and settles which token may go where. It makes no request.
func New(ctx context.Context, config Config) (_ *Client, err error) {
	defer func() { err = wrap(err) }()
	if config.Getenv == nil {
		config.Getenv = os.Getenv
	}
	if config.Notify == nil {
		config.Notify = func(string) {}
	}
	p, err := readPolicy(config.Getenv)
	if err != nil {
		return nil, err
	}
	p.notify = config.Notify
	c := &Client{notify: config.Notify}

	var origin *remote
	if IsGitURL(config.Repo) {
		r, err := parseRemote(config.Repo)
		if err != nil {
			return nil, fmt.Errorf("the repository: %w", err)
		}
		c.source, origin, p.own = &r, &r, []remote{r}
	} else if config.Repo != "" {
		origin, p.own = remotes(ctx, config.Repo)
	}
	p.own = slices.DeleteFunc(p.own, func(r remote) bool { return r.url.Scheme == "file" })

	if config.Issue != "" {
		r, number, err := parseIssue(config.Issue)
		if err != nil {
			return nil, err
		}
		if config.PullRequest && len(p.own) == 0 {
			p.own = []remote{r}
		}
		c.tracker, c.number = p.repository(r), number
	}
	if c.source != nil {
		c.hosted = p.repository(*c.source)
	}
	if origin != nil {
		c.origin = p.repository(*origin)
	}
	if config.PullRequest {
		c.home = c.findHome(p, origin)
		if c.home == nil {
			return nil, errors.New("a pull request needs the URL of an issue, or a repository whose URL or remote origin is on GitHub, Gitea or Forgejo")
		}
	}
	return c, nil
}

// findHome returns the repository that gets the pull request: the issue's if
// the user's is a clone of it or lies nowhere else, and otherwise origin.
func (c *Client) findHome(p policy, origin *remote) *repository {
	isTracker := func(r remote) bool {
		repo := p.repository(r)
		if repo == nil || c.tracker == nil {
			return false
		}
		// The host of an ssh URL is often an alias, and tells neither the web's port nor its path.
		return repo.is(c.tracker) || !r.isWeb() && strings.EqualFold(repo.fullName(), c.tracker.fullName())
	}
	if origin == nil || origin.url.Scheme == "file" || slices.ContainsFunc(p.own, isTracker) {
		return c.tracker
	}
	return p.repository(*origin)
}

// remotes returns those remotes of a local repository that are URLs. Its origin
// is the one of that name, or else the only one.
func remotes(ctx context.Context, dir string) (origin *remote, all []remote) {
	g := hostgit.Git{Dir: dir}
	names, _ := g.Line(ctx, "remote") // what is no repository is reported by whatever needs one
	for name := range strings.FieldsSeq(names) {
		text, _ := g.Line(ctx, "remote", "get-url", "--", name)
		r, err := parseRemote(text)
		if err != nil {
			continue
		}
		all = append(all, r)
		if name == "origin" || name == names {
			origin = &r
		}
	}
	return origin, all
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("forge: %w", err)
}
