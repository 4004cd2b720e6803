package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

const maxIssue = 1 << 20

// An Issue is one that was read from a forge.
type Issue struct {
	URL    string // without a login, a query or a fragment
	Number int
	Title  string
	Text   string // the title on the first line, then the body, then each comment under its author's name
	Closed bool
}

// Issue reads the issue with all its comments. More than 1 MiB of text is an error.
func (c *Client) Issue(ctx context.Context) (Issue, error) {
	if c.tracker == nil {
		return Issue{}, errors.New("forge: no issue's URL was given")
	}
	issue, err := c.readIssue(ctx)
	return issue, wrap(explain("reading "+c.issueURL(), err))
}

func (c *Client) issueURL() string { return fmt.Sprintf("%s/issues/%d", c.tracker, c.number) }

func (c *Client) readIssue(ctx context.Context) (Issue, error) {
	api := c.tracker.api()
	t, err := api.issue(ctx, c.number)
	switch {
	case err != nil:
		return Issue{}, err
	case t.isPull:
		return Issue{}, errors.New("it is a pull request, not an issue")
	case t.title == "":
		return Issue{}, errors.New("the answer is not an issue")
	}
	var text strings.Builder
	text.WriteString(t.title + "\n")
	write := func(heading string, p post) {
		body := strings.TrimSpace(strings.ReplaceAll(p.body, "\r\n", "\n"))
		fmt.Fprintf(&text, "\n%s %s:\n\n%s\n", heading, cmp.Or(p.author, "a deleted user"), body)
	}
	write("Reported by", t.post)
	for page := 1; page != 0 && text.Len() <= maxIssue; {
		posts, next, err := api.comments(ctx, c.number, page)
		if err != nil {
			return Issue{}, err
		}
		for _, p := range posts {
			write("---\nComment by", p)
		}
		if len(posts) == 0 || next <= page {
			break
		}
		page = next
	}
	if text.Len() > maxIssue {
		return Issue{}, errors.New("with its comments it is over 1 MiB: put what matters in a file, and give that as the issue")
	}
	return Issue{URL: c.issueURL(), Number: c.number, Title: t.title, Text: text.String(), Closed: t.closed}, nil
}
