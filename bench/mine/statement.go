package mine

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
)

// The values of a row's statement_source.
const (
	fromIssue   = "issue"
	fromMessage = "commit_message"
)

// addStatement gives a row the issues that its commits resolve, or else their messages.
func (m *miner) addStatement(ctx context.Context, r *row, messages []string) error {
	r.Statement, r.StatementSource = statementOf(messages), fromMessage
	if m.forge != nil {
		issues, err := m.forge.Linked(ctx, strings.Join(messages, "\n"))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			m.Notify("No issues can be read, so the statements from here on are commit messages: " + err.Error())
			m.forge = nil
		}
		var texts []string
		for _, issue := range issues {
			texts, r.IssueURLs = append(texts, issue.Text), append(r.IssueURLs, issue.URL)
		}
		if len(texts) > 0 {
			r.Statement, r.StatementSource = strings.Join(texts, "\n\n---\n\n"), fromIssue
		}
	}
	flags, err := flagsOf(*r, func(words []string) ([]string, error) { return m.history.lacks(ctx, r.BaseCommit, words) })
	r.Flags = flags
	return err
}

// fixSubject and fixBody match what says of a commit that it mends a fault.
var (
	fixSubject = regexp.MustCompile(`(?i)\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|crash|panic|regression)\b`)
	fixBody    = regexp.MustCompile(`(?i)\bfix(?:e[sd])?:? +(?:\S*#\d+|https?://)`)
)

func isFix(c *commit) bool {
	return fixSubject.MatchString(c.subject()) || fixBody.MatchString(c.message)
}

// bookkeeping matches the lines of a message that say nothing of the change.
var bookkeeping = regexp.MustCompile(`(?im)^(?:[a-z-]+-by:|change-id:|reviewed-on:|cc:|git-svn-id:|\(cherry picked from |` +
	`merge (?:pull request #\d+ from|(?:remote-tracking )?branch ')).*\n?`)

// statementOf joins commit messages, each once.
func statementOf(messages []string) string {
	var texts []string
	for _, message := range messages {
		text := strings.TrimSpace(bookkeeping.ReplaceAllString(strings.ReplaceAll(message, "\r\n", "\n"), ""))
		if text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return cmp.Or(strings.Join(texts, "\n\n"), "(The commit has no message.)")
}
