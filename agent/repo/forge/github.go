package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

type githubAPI struct{ *repository }

func (g githubAPI) sdk() *github.Client {
	// Only a URL that does not parse is an error, and ours has been parsed.
	client, _ := github.NewClient(github.WithHTTPClient(g.site.client()),
		github.WithURLs(new(g.site.api.String()+"/"), nil), github.WithDisableRateLimitCheck())
	return client
}

func (g githubAPI) details(ctx context.Context) (details, error) {
	r, _, err := g.sdk().Repositories.Get(ctx, g.owner, g.name)
	return details{
		fullName: r.GetFullName(), cloneURL: r.GetCloneURL(), defaultBranch: r.GetDefaultBranch(),
		// The token of a workflow is said to have no permission at all, not even to read.
		readOnly: r.GetPermissions().GetPull() && !r.GetPermissions().GetPush(),
		closed:   r.GetArchived(),
	}, err
}

func (g githubAPI) issue(ctx context.Context, number int) (thread, error) {
	issue, _, err := g.sdk().Issues.Get(ctx, g.owner, g.name, number)
	return thread{
		post:  post{issue.GetUser().GetLogin(), issue.GetBody()},
		title: issue.GetTitle(), isPull: issue.GetPullRequestLinks() != nil, closed: issue.GetState() == "closed",
	}, err
}

func (g githubAPI) comments(ctx context.Context, number, page int) (posts []post, next int, err error) {
	comments, resp, err := g.sdk().Issues.ListComments(ctx, g.owner, g.name, number,
		&github.IssueListCommentsOptions{ListOptions: github.ListOptions{Page: page, PerPage: 100}})
	if err != nil {
		return nil, 0, err
	}
	for _, c := range comments {
		posts = append(posts, post{c.GetUser().GetLogin(), c.GetBody()})
	}
	return posts, resp.NextPage, nil
}

func (g githubAPI) openPulls(ctx context.Context, page int) (pulls []pull, next int, err error) {
	listed, resp, err := g.sdk().PullRequests.List(ctx, g.owner, g.name,
		&github.PullRequestListOptions{State: "open", ListOptions: github.ListOptions{Page: page, PerPage: 100}})
	if err != nil {
		return nil, 0, err
	}
	for _, p := range listed {
		pulls = append(pulls, g.convert(p))
	}
	return pulls, resp.NextPage, nil
}

func (g githubAPI) convert(p *github.PullRequest) pull {
	return pull{
		PullRequest: PullRequest{
			Number: p.GetNumber(), URL: p.GetHTMLURL(), Draft: p.GetDraft(),
			Branch: p.GetHead().GetRef(), Base: p.GetBase().GetRef(),
		},
		id: p.GetNodeID(), title: p.GetTitle(), body: p.GetBody(),
		fromFork: !strings.EqualFold(p.GetHead().GetRepo().GetFullName(), g.fullName()),
	}
}

func (g githubAPI) create(ctx context.Context, p pull) (pull, error) {
	made, _, err := g.sdk().PullRequests.Create(ctx, g.owner, g.name,
		github.CreatePullRequest{Title: &p.title, Body: &p.body, Head: p.Branch, Base: p.Base, Draft: &p.Draft})
	return g.convert(made), err
}

func (g githubAPI) edit(ctx context.Context, p pull) error {
	_, _, err := g.sdk().PullRequests.Edit(ctx, g.owner, g.name, p.Number, &github.PullRequest{Title: &p.title, Body: &p.body})
	return err
}

func (g githubAPI) close(ctx context.Context, p pull) error {
	_, _, err := g.sdk().PullRequests.Edit(ctx, g.owner, g.name, p.Number, &github.PullRequest{State: new("closed")})
	return err
}

// setDraft uses GraphQL, since REST can set the flag only on a new pull request.
func (g githubAPI) setDraft(ctx context.Context, p pull) error {
	mutation := "markPullRequestReadyForReview"
	if p.Draft {
		mutation = "convertPullRequestToDraft"
	}
	client := g.sdk()
	req, err := client.NewRequest(ctx, http.MethodPost, strings.TrimSuffix(g.site.api.String(), "/v3")+"/graphql", map[string]any{
		"query":     fmt.Sprintf("mutation($id: ID!) { %s(input: {pullRequestId: $id}) { pullRequest { isDraft } } }", mutation),
		"variables": map[string]string{"id": p.id},
	})
	if err != nil {
		return err
	}
	var answer struct{ Errors []struct{ Message string } }
	if _, err := client.Do(req, &answer); err != nil {
		return err
	}
	if len(answer.Errors) > 0 { // which come with a status of 200
		return errors.New(quote(answer.Errors[0].Message, g.site.token))
	}
	return nil
}
