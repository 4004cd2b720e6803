package testforge

// This file holds the loopback GitHub's repositories, issues and pull requests.

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type hubRepo struct {
	owner, name string
	private     bool
	issues      []*hubIssue
}

func (r *hubRepo) fullName() string { return r.owner + "/" + r.name }

func (r *hubRepo) shows(user string) bool { return r != nil && (!r.private || user == r.owner) }

// A hubIssue with a source is a pull request.
type hubIssue struct {
	number                     int
	author, title, body, state string
	comments                   []object

	source     *hubRepo
	head, base string
	draft      bool
}

func (h *Hub) routes() map[string]handler {
	const repo = "/repos/{owner}/{repo}"
	return map[string]handler{
		"POST /user/repos":                           h.createRepo,
		"GET " + repo:                                func(c *call) (int, any) { return http.StatusOK, h.repoJSON(c, c.repo) },
		"POST " + repo + "/forks":                    h.createFork,
		"POST " + repo + "/issues":                   h.createIssue,
		"GET " + repo + "/issues/{number}":           numbered(h.getIssue),
		"GET " + repo + "/issues/{number}/comments":  numbered(func(c *call, i *hubIssue) (int, any) { return h.page(c, i.comments) }),
		"POST " + repo + "/issues/{number}/comments": numbered(createComment),
		"GET " + repo + "/pulls":                     h.listPulls,
		"POST " + repo + "/pulls":                    h.createPull,
		"PATCH " + repo + "/pulls/{number}":          numbered(h.editPull),
	}
}

func numbered(handle func(*call, *hubIssue) (int, any)) handler {
	return func(c *call) (int, any) {
		number, _ := strconv.Atoi(c.PathValue("number"))
		if number < 1 || number > len(c.repo.issues) {
			return notFound()
		}
		return handle(c, c.repo.issues[number-1])
	}
}

func (h *Hub) createRepo(c *call) (int, any) {
	r := &hubRepo{owner: c.user, name: c.input.Name, private: c.input.Private}
	h.repos[strings.ToLower(r.fullName())] = r
	h.run("init", "--bare", "--template=", "--initial-branch=main", h.gitDir(r))
	return http.StatusCreated, h.repoJSON(c, r)
}

func (h *Hub) createFork(c *call) (int, any) {
	r := &hubRepo{owner: c.user, name: c.repo.name}
	h.repos[strings.ToLower(r.fullName())] = r
	h.run("clone", "--bare", "--template=", h.gitDir(c.repo), h.gitDir(r))
	return http.StatusAccepted, h.repoJSON(c, r)
}

func (h *Hub) repoJSON(c *call, r *hubRepo) object {
	answer := object{
		"name": r.name, "full_name": r.fullName(), "owner": object{"login": r.owner}, "private": r.private, "archived": false,
		"html_url": h.URL + "/" + r.fullName(), "clone_url": h.URL + "/" + r.fullName() + ".git", "default_branch": "main",
	}
	if person := !strings.HasPrefix(Token(c.Request), "ghs_"); c.user != "" {
		answer["permissions"] = object{"pull": person, "push": person && c.user == r.owner, "admin": person && c.user == r.owner}
	}
	return answer
}

// fill takes the title and the body of a call into i, or tells what is wrong with them.
func fill(c *call, i *hubIssue) (fault object) {
	title, body := *cmp.Or(c.input.Title, &i.title), *cmp.Or(c.input.Body, &i.body)
	switch {
	case title == "":
		return object{"resource": "Issue", "field": "title", "code": "missing_field"}
	case utf8.RuneCountInString(title) > 256:
		return object{"resource": "Issue", "field": "title", "code": "custom", "message": "title is too long (maximum is 256 characters)"}
	case utf8.RuneCountInString(body) > 65536:
		return object{"resource": "Issue", "field": "body", "code": "custom", "message": "body is too long (maximum is 65536 characters)"}
	}
	i.title, i.body = title, body
	return nil
}

// add gives i its number.
func (h *Hub) add(c *call, i *hubIssue, render func(*call, *hubIssue) object) (int, any) {
	if fault := fill(c, i); fault != nil {
		return invalid(fault)
	}
	i.number, i.author, i.state = len(c.repo.issues)+1, c.user, "open"
	c.repo.issues = append(c.repo.issues, i)
	return http.StatusCreated, render(c, i)
}

func (h *Hub) createIssue(c *call) (int, any) { return h.add(c, &hubIssue{}, h.issueJSON) }

func (h *Hub) getIssue(c *call, i *hubIssue) (int, any) { return http.StatusOK, h.issueJSON(c, i) }

func (h *Hub) issueJSON(c *call, i *hubIssue) object {
	answer := object{
		"number": i.number, "node_id": nodeID(c.repo, i), "title": i.title, "body": nil, "state": i.state, "user": object{"login": i.author},
		"comments": len(i.comments), "html_url": fmt.Sprintf("%s/%s/issues/%d", h.URL, c.repo.fullName(), i.number),
	}
	if i.body != "" {
		answer["body"] = i.body
	}
	if i.source != nil {
		answer["html_url"] = fmt.Sprintf("%s/%s/pull/%d", h.URL, c.repo.fullName(), i.number)
		answer["pull_request"] = object{"html_url": answer["html_url"]}
	}
	return answer
}

func nodeID(r *hubRepo, i *hubIssue) string { return fmt.Sprintf("N_%x_%d", r.fullName(), i.number) }

func createComment(c *call, i *hubIssue) (int, any) {
	comment := object{"id": len(i.comments) + 1, "user": object{"login": c.user}, "body": c.input.Body}
	i.comments = append(i.comments, comment)
	return http.StatusCreated, comment
}

func (h *Hub) tip(r *hubRepo, branch string) string {
	if loose, err := os.ReadFile(filepath.Join(h.gitDir(r), "refs", "heads", branch)); err == nil { // saves a process
		return strings.TrimSpace(string(loose))
	}
	return h.run("--git-dir", h.gitDir(r), "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
}

func (h *Hub) pullJSON(c *call, i *hubIssue) object {
	end := func(r *hubRepo, branch string) object {
		return object{"label": r.owner + ":" + branch, "ref": branch, "sha": h.tip(r, branch), "repo": h.repoJSON(c, r)}
	}
	answer := h.issueJSON(c, i)
	delete(answer, "pull_request")
	delete(answer, "comments") // which a list of pull requests does not have
	answer["draft"], answer["head"], answer["base"] = i.draft, end(i.source, i.head), end(c.repo, i.base)
	return answer
}

func (h *Hub) listPulls(c *call) (int, any) {
	var pulls []object
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	for _, i := range slices.Backward(c.repo.issues) {
		if i.source != nil && (state == "all" || state == i.state) {
			pulls = append(pulls, h.pullJSON(c, i))
		}
	}
	return h.page(c, pulls)
}

const noDrafts = "Draft pull requests are not supported in this repository."

func (h *Hub) createPull(c *call) (int, any) {
	i := &hubIssue{source: c.repo, head: c.input.Head, base: c.input.Base, draft: c.input.Draft}
	if owner, branch, ok := strings.Cut(i.head, ":"); ok {
		i.source, i.head = h.repos[strings.ToLower(owner+"/"+c.repo.name)], branch
	}
	custom := func(message string) (int, any) {
		return invalid(object{"resource": "PullRequest", "code": "custom", "message": message})
	}
	duplicate := func(other *hubIssue) bool {
		return other.state == "open" && other.source == i.source && other.head == i.head && other.base == i.base
	}
	switch {
	case i.source == nil || h.tip(i.source, i.head) == "":
		return invalid(object{"resource": "PullRequest", "field": "head", "code": "invalid"})
	case h.tip(c.repo, i.base) == "":
		return invalid(object{"resource": "PullRequest", "field": "base", "code": "invalid"})
	case c.user != i.source.owner:
		return custom("must be a collaborator")
	case h.tip(i.source, i.head) == h.tip(c.repo, i.base):
		return custom(fmt.Sprintf("No commits between %s and %s", i.base, i.head))
	case slices.ContainsFunc(c.repo.issues, duplicate):
		return custom(fmt.Sprintf("A pull request already exists for %s:%s.", i.source.owner, i.head))
	case i.draft && h.noDrafts:
		return custom(noDrafts)
	}
	return h.add(c, i, h.pullJSON)
}

// editPull takes no notice of a draft flag, as GitHub's does not.
func (h *Hub) editPull(c *call, i *hubIssue) (int, any) {
	if i.source == nil || c.user != c.repo.owner && c.user != i.author {
		return notFound()
	}
	if fault := fill(c, i); fault != nil {
		return invalid(fault)
	}
	i.state = cmp.Or(c.input.State, i.state)
	return http.StatusOK, h.pullJSON(c, i)
}

// graphQL knows the two mutations of a draft's state.
func (h *Hub) graphQL(c *call) (int, any) {
	failure := func(message string) (int, any) {
		return http.StatusOK, object{"errors": []object{{"message": message}}}
	}
	mutation := "convertPullRequestToDraft"
	draft := strings.Contains(c.input.Query, mutation)
	if !draft {
		mutation = "markPullRequestReadyForReview"
	}
	switch {
	case !strings.Contains(c.input.Query, mutation+"(input: {pullRequestId: $id})"):
		return failure("This query is not supported here.")
	case draft && h.noDrafts:
		return failure(noDrafts)
	}
	for _, r := range h.repos {
		for _, i := range r.issues {
			if i.source != nil && r.owner == c.user && nodeID(r, i) == c.input.Variables.ID {
				i.draft = draft
				return http.StatusOK, object{"data": object{mutation: object{"pullRequest": object{"isDraft": draft}}}}
			}
		}
	}
	return failure("Could not resolve to a node with the global id of '" + c.input.Variables.ID + "'")
}
