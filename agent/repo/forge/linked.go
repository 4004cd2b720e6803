package forge

// This file finds the issues that a commit has resolved.

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxLinked bounds the references that one text is searched for.
const maxLinked = 5

var (
	// closing matches a keyword that closes an issue, and captures the issue's repository, if it is named, and number.
	closing = regexp.MustCompile(`(?i)\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? +(?:issue +)?(?:([\w.-]+/[\w.-]+)?#|(https?://\S+)/issues/|gh-)(\d{1,9})\b`)
	// inSubject matches the number that a forge puts in the subject when it merges a pull
	// request, or else an issue's that the subject names.
	inSubject = regexp.MustCompile(`^Merge pull request #(\d{1,9})\b|^.*\(#(\d{1,9})\)|^.*\b(?i:issue)[ _-]?#?(\d{1,9})\b`)
)

// Name returns OWNER/NAME of the user's repository, or "" if its URL or its remote
// origin cannot be on a forge.
func (c *Client) Name() string {
	if c.origin == nil {
		return ""
	}
	return c.origin.fullName()
}

// Linked returns the issues that a commit resolves, according to its message or to the
// pull request that the message names. Their Text leaves out the comments, since those
// often discuss the fix.
//
// It asks only the forge of the user's repository, and only about that repository,
// whatever the message names. A number that the forge does not know is passed over.
func (c *Client) Linked(ctx context.Context, message string) ([]Issue, error) {
	if c.origin == nil {
		return nil, nil
	}
	numbers := c.closedBy(message)
	if match := inSubject.FindStringSubmatch(message); match != nil {
		number, _ := strconv.Atoi(match[1] + match[2] + match[3]) // only one group has matched
		numbers = append(numbers, number)
	}
	var issues []Issue
	for i, direct := 0, len(numbers); i < len(numbers); i++ {
		number := numbers[i]
		if slices.Contains(numbers[:i], number) {
			continue
		}
		url := fmt.Sprintf("%s/issues/%d", c.origin, number)
		t, err := c.origin.api().issue(ctx, number)
		refused, _ := errors.AsType[*refusal](err)
		switch {
		case refused != nil && (refused.status == http.StatusNotFound || refused.status == http.StatusGone):
			if _, err := c.origin.api().details(ctx); err != nil { // it may be the whole repository that is hidden
				return nil, wrap(explain("reading "+c.origin.String(), err))
			}
		case err != nil:
			return nil, wrap(explain("reading "+url, err))
		case t.isPull && i < direct:
			numbers = append(numbers, c.closedBy(t.title+"\n"+t.body)...)
		case !t.isPull && t.title != "" && len(t.body) <= maxIssue:
			text := t.title + "\n\n" + strings.ReplaceAll(t.body, "\r\n", "\n")
			issues = append(issues, Issue{URL: url, Number: number, Title: t.title, Text: strings.TrimSpace(text), Closed: t.closed})
		}
	}
	return issues, nil
}

// closedBy returns the numbers of the origin's issues that a text says it closes.
func (c *Client) closedBy(text string) (numbers []int) {
	for _, match := range closing.FindAllStringSubmatch(text, maxLinked) {
		name := match[1] + match[2] // at most one is set
		if name == "" || strings.EqualFold(name, c.origin.fullName()) || strings.EqualFold(name, c.origin.String()) {
			number, _ := strconv.Atoi(match[3])
			numbers = append(numbers, number)
		}
	}
	return numbers
}
