package forge

import (
	"context"
	"regexp"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// giteaAPI also serves Forgejo.
type giteaAPI struct{ *repository }

// workInProgress starts the title of a draft, for which Gitea has no flag.
var workInProgress = regexp.MustCompile(`(?i)^((WIP:|\[WIP\])\s*)+`)

func (g giteaAPI) sdk(ctx context.Context) *gitea.Client {
	// Without the check of the server's version, nothing here can fail.
	client, _ := gitea.NewClient(g.site.api.String(),
		gitea.SetHTTPClient(g.site.client()), gitea.SetContext(ctx), gitea.SetGiteaVersion(""))
	return client
}

func (g giteaAPI) details(ctx context.Context) (details, error) {
	r, _, err := g.sdk(ctx).GetRepo(g.owner, g.name)
	if err != nil {
		return details{}, err
	}
	return details{
		fullName: r.FullName, cloneURL: r.CloneURL, defaultBranch: r.DefaultBranch,
		readOnly: r.Permissions != nil && !r.Permissions.Push,
		closed:   r.Archived || r.Mirror || !r.HasPullRequests,
	}, nil
}

func (g giteaAPI) issue(ctx context.Context, number int) (thread, error) {
	issue, _, err := g.sdk(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return thread{}, err
	}
	return thread{
		post:  post{giteaAuthor(issue.Poster, issue.OriginalAuthor), issue.Body},
		title: issue.Title, isPull: issue.PullRequest != nil, closed: issue.State == gitea.StateClosed,
	}, nil
}

// giteaAuthor prefers the name that a post had on the forge that it was migrated from.
func giteaAuthor(user *gitea.User, original string) string {
	if original != "" || user == nil {
		return original
	}
	return user.UserName
}

func (g giteaAPI) comments(ctx context.Context, number, page int) (posts []post, next int, err error) {
	comments, resp, err := g.sdk(ctx).ListIssueComments(g.owner, g.name, int64(number),
		gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: page, PageSize: 50}})
	if err != nil {
		return nil, 0, err
	}
	for _, c := range comments {
		if c != nil {
			posts = append(posts, post{giteaAuthor(c.Poster, c.OriginalAuthor), c.Body})
		}
	}
	return posts, resp.NextPage, nil
}

func (g giteaAPI) openPulls(ctx context.Context, page int) (pulls []pull, next int, err error) {
	listed, resp, err := g.sdk(ctx).ListRepoPullRequests(g.owner, g.name,
		gitea.ListPullRequestsOptions{State: gitea.StateOpen, ListOptions: gitea.ListOptions{Page: page, PageSize: 50}})
	if err != nil {
		return nil, 0, err
	}
	for _, p := range listed {
		pulls = append(pulls, g.convert(p))
	}
	return pulls, resp.NextPage, nil
}

func (giteaAPI) convert(p *gitea.PullRequest) pull {
	if p == nil || p.Head == nil || p.Base == nil {
		return pull{fromFork: true}
	}
	return pull{
		PullRequest: PullRequest{
			Number: int(p.Index), URL: p.HTMLURL, Draft: workInProgress.MatchString(p.Title),
			Branch: p.Head.Ref, Base: p.Base.Ref,
		},
		title: p.Title, body: p.Body,
		// Through AGit, anyone who can read opens one from the repository itself, with no branch.
		fromFork: p.Head.RepoID != p.Base.RepoID || strings.HasPrefix(p.Head.Ref, "refs/"),
	}
}

func giteaTitle(p pull) string {
	title := workInProgress.ReplaceAllString(p.title, "")
	if p.Draft {
		return "WIP: " + title
	}
	return title
}

func (g giteaAPI) create(ctx context.Context, p pull) (pull, error) {
	made, _, err := g.sdk(ctx).CreatePullRequest(g.owner, g.name,
		gitea.CreatePullRequestOption{Title: giteaTitle(p), Body: p.body, Head: p.Branch, Base: p.Base})
	return g.convert(made), err
}

func (g giteaAPI) edit(ctx context.Context, p pull) error {
	_, _, err := g.sdk(ctx).EditPullRequest(g.owner, g.name, int64(p.Number), gitea.EditPullRequestOption{Title: giteaTitle(p), Body: &p.body})
	return err
}

func (g giteaAPI) setDraft(ctx context.Context, p pull) error { return g.edit(ctx, p) }

func (g giteaAPI) close(ctx context.Context, p pull) error {
	_, _, err := g.sdk(ctx).EditPullRequest(g.owner, g.name, int64(p.Number), gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
	return err
}
