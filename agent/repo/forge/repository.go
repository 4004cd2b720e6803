package forge

import (
	"context"
	"net/url"
	"strings"
)

// A repository is one on a forge.
type repository struct {
	site        *site
	owner, name string
	gitPath     string // if the forge has named one
}

func (r *repository) fullName() string { return r.owner + "/" + r.name }

func (r *repository) String() string { return r.site.web.JoinPath(r.owner, r.name).String() }

func (r *repository) is(other *repository) bool { return strings.EqualFold(r.String(), other.String()) }

// gitURL is always on the site itself, whatever its API says.
func (r *repository) gitURL() string {
	if r.gitPath == "" {
		return r.String() + ".git"
	}
	return (&url.URL{Scheme: r.site.web.Scheme, Host: r.site.web.Host, Path: r.gitPath}).String()
}

// describe asks the forge about r, and takes on the name that it has today: a
// forge redirects a former name, but only for reading.
func (r *repository) describe(ctx context.Context) (details, error) {
	d, err := r.api().details(ctx)
	if err != nil {
		return details{}, explain("reading "+r.String(), err)
	}
	if m := repoPath.FindStringSubmatch("/" + d.fullName); m != nil {
		r.owner, r.name = m[2], m[3]
	}
	if u, err := url.Parse(d.cloneURL); err == nil && sameOrigin(u, r.site.web) {
		r.gitPath = u.Path
	}
	return d, nil
}

func (r *repository) api() api {
	if r.site.github {
		return githubAPI{r}
	}
	return giteaAPI{r}
}

// An api does for one repository what the forges do in different ways. Pages
// count from 1, and next is 0 after the last.
type api interface {
	details(ctx context.Context) (details, error)
	issue(ctx context.Context, number int) (thread, error)
	comments(ctx context.Context, number, page int) (posts []post, next int, err error)
	openPulls(ctx context.Context, page int) (pulls []pull, next int, err error)
	create(ctx context.Context, p pull) (pull, error)
	edit(ctx context.Context, p pull) error     // sets the title and the body
	setDraft(ctx context.Context, p pull) error // makes it what p.Draft says
	close(ctx context.Context, p pull) error
}

type details struct {
	fullName, cloneURL, defaultBranch string
	readOnly                          bool // for this token; false if that is not known
	closed                            bool // to pull requests, as an archive or a mirror is
}

type post struct{ author, body string }

// A thread is an issue without its comments.
type thread struct {
	post
	title          string
	isPull, closed bool
}

type pull struct {
	PullRequest
	id          string // for GitHub's GraphQL
	title, body string
	fromFork    bool
}
