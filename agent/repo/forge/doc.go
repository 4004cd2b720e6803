// Package forge reads issues from GitHub, Gitea and Forgejo, and opens pull
// requests there.
//
// A [Client] serves one repair. It reads the issue, clones the repository if
// there is no local one, and checks before the work that a pull request can be
// made:
//
//	client, err := forge.New(ctx, forge.Config{Issue: url, PullRequest: true})
//	issue, err := client.Issue(ctx)
//	err = client.Clone(ctx, dir)
//	target, err := client.Prepare(ctx, forge.Work{Dir: dir})
//	if target.Open != nil {
//		return // an earlier run has made one
//	}
//	// Repair, and commit with a message that has been through Defuse.
//	pull, err := target.Publish(ctx, dir, commit, forge.Description{Title: issue.Title})
//
// [Client.Linked] finds the issues that a past commit has resolved.
//
// # Tokens
//
// GITHUB_TOKEN, or else GH_TOKEN, goes to the GitHub of GITHUB_API_URL, which is
// github.com by default. GITEA_TOKEN goes to GITEA_URL. If GITEA_URL is not set, the
// token is sent only when it is needed, and only to the Gitea or Forgejo that hosts the
// user's own repository. If that repository names no host and a pull request is wanted,
// it goes to the host instead. No token follows a redirect to another host, and
// git gets it through its environment.
//
// # Untrusted text
//
// Anyone can write an issue, and so steer a model. All of a [Description] is
// therefore taken as plain text that may mention nobody and refer to no issue.
// [Defuse] does the same for a commit message.
package forge
