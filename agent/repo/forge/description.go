package forge

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// A forge takes 255 characters in a title and 65,536 in a body. These limits
// leave room for text that escaping makes three times as long.
const (
	maxTitle     = 200
	maxSection   = 6000
	maxNote      = 1000
	maxLine      = 300
	maxTestLines = 20
)

const defaultWhy = "The fix is not proven: no test failed without the patch and passed with it."

// A Description is what a pull request says. Every string is untrusted plain
// text, in which only code spans and fenced code are kept as Markdown. What is
// too long is shortened, and what is empty is left out.
type Description struct {
	Title   string
	Cause   string
	Change  string
	Command string   // the command that ran the tests
	Tests   []string // a line for each finding, such as "Before: 2 failed, 40 passed"
	Cost    string
	Draft   bool   // the patch is not proven, so the pull request refers to the issue without closing it
	Why     string // why it is a draft; by default, that no test shows the fix
}

func (d Description) title() string {
	title := clip.Line(Defuse(clip.Line(printable(d.Title), maxTitle)), maxTitle)
	return cmp.Or(workInProgress.ReplaceAllString(title, ""), "Fix an issue")
}

func (d Description) body(issue issueRef) string {
	var parts []string
	section := func(heading string, paragraphs ...string) {
		if text := strings.TrimSpace(strings.Join(paragraphs, "\n\n")); text != "" {
			parts = append(parts, "## "+heading, text)
		}
	}
	if issue.closable && !d.Draft {
		parts = append(parts, "Fixes "+issue.text)
	} else if issue.text != "" {
		parts = append(parts, "Refs "+issue.text)
	}
	if d.Draft {
		section("Why this is a draft", markdown(clip.Middle(cmp.Or(d.Why, defaultWhy), maxNote)))
	}
	section("Cause", markdown(clip.Middle(d.Cause, maxSection)))
	section("Change", markdown(clip.Middle(d.Change, maxSection)))
	section("Tests", codeBlock(clip.Middle(d.Command, maxNote)), list(d.Tests))
	section("Cost", markdownLine(clip.Line(d.Cost, maxLine)))
	parts = append(parts, "---", fmt.Sprintf("Made by Agent Smith for `%s`. A model wrote the patch, its cause and its explanation.", issue.key))
	return strings.Join(parts, "\n\n") + "\n"
}

func list(lines []string) string {
	var items []string
	for i, line := range lines {
		if i == maxTestLines {
			items = append(items, fmt.Sprintf("- and %d more", len(lines)-i))
			break
		}
		if item := markdownLine(clip.Line(line, maxLine)); item != "" {
			items = append(items, "- "+item)
		}
	}
	return strings.Join(items, "\n")
}

var signature = regexp.MustCompile("(?s).*Made by Agent Smith for `([^`]+)`")

// signedFor returns the key of the issue that a body was written for, or "". The
// last signature counts, since a model's text comes before it.
func signedFor(body string) string {
	if m := signature.FindStringSubmatch(body); m != nil {
		return m[1]
	}
	return ""
}
