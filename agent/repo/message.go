package repo

// This file makes a commit message of what the model says.

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

const maxSubject = 100

// Message returns a commit message for the fix of an issue: its Subject, Cause and
// Change. Where the model has given no subject, the issue's first line stands in.
func (f Fix) Message(issue Issue) string {
	message := f.subject(issue) + "\n"
	for _, paragraph := range []string{f.Cause, f.Change} {
		if paragraph != "" {
			message += "\n" + fill(clip.Middle(paragraph, 4000), 72) + "\n"
		}
	}
	return strings.ReplaceAll(message, "\x00", "")
}

func (f Fix) subject(issue Issue) string {
	title, _, _ := strings.Cut(strings.TrimSpace(issue.Text), "\n")
	return cmp.Or(f.Subject, clip.Line("Fix "+strings.TrimLeft(title, "# "), 72))
}

// explanation returns an answer as the model's account of its work, if it is one.
func explanation(answer agent.Value) string {
	var fields struct{ Subject, Cause, Change string }
	if answer.Decode(&fields) == nil && fields.Subject != "" { // the parts were asked for by name
		return fields.Subject + "\n\nCause: " + fields.Cause + "\nChange: " + fields.Change
	}
	said := strings.TrimSpace(answer.String())
	if strings.Contains(said, "diff --git ") || said == "null" {
		return ""
	}
	return said
}

var (
	label    = regexp.MustCompile(`(?im)(?:^|[.!?] +)[-*# ]*(subject|(?:root )?cause|changes?)\**:\**[ \t]*`)
	sentence = regexp.MustCompile(`^.*?[.!?](?: |$)`)
)

// parts splits an explanation. It may lack the labels, and be plain prose, whose first
// sentence is the subject if it is of a fitting length.
func parts(text string) (subject, cause, change string) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	sections, name, from := map[string]string{}, "subject", 0
	for _, at := range label.FindAllStringSubmatchIndex(text, -1) {
		end := at[0] + len(text[at[0]:at[2]]) - len(strings.TrimLeft(text[at[0]:at[2]], ".!?"))
		sections[name] += text[from:end]
		name, from = strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(text[at[2]:at[3]]), "root "), "s"), at[1]
	}
	sections[name] += text[from:]
	head := strings.TrimSpace(sections["subject"])
	subject, rest, _ := strings.Cut(head, "\n")
	if len(subject) > maxSubject {
		subject, rest = sentence.FindString(subject), head
	}
	subject = strings.Trim(subject, "#* \t")
	if len(subject) > maxSubject || len(strings.Fields(subject)) < 2 { // such as "Done."
		subject, rest = "", head
	}
	return subject, strings.TrimSpace(sections["cause"]), strings.TrimSpace(strings.TrimSpace(rest) + "\n\n" + strings.TrimSpace(sections["change"]))
}

// fill breaks the long lines of prose, as git's readers expect. Indented lines are code.
func fill(text string, width int) string {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		for len(line) > width && !unicode.IsSpace(rune(line[0])) {
			at := strings.LastIndex(line[:width+1], " ")
			if at < 0 {
				at = strings.Index(line, " ")
			}
			if at < 0 {
				break
			}
			lines, line = append(lines, line[:at]), strings.TrimLeft(line[at:], " ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// A style is what most of a repository's subjects have in common. The model is shown
// some and writes its own; this only mends what it has overlooked.
type style struct {
	conventional bool // "fix(parser): …"
	scoped       bool // "net/http: …"
	upper, lower bool // of the first word after that
	period       bool
}

var (
	conventional = regexp.MustCompile(`^(?:feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert)(?:\(.+?\))?!?: +`)
	scoped       = regexp.MustCompile(`^[\w./-]+(?:, [\w./-]+)*(?:\(.+?\))?!?: +`)
	// A word with a capital or a mark inside is a name, whose spelling stays.
	plainWord = regexp.MustCompile(`^\pL\p{Ll}*(?: |$)`)
)

func styleOf(subjects []string) style {
	most := func(has func(string) bool) bool {
		return len(subjects) > 1 && 3*len(filter(subjects, has)) >= 2*len(subjects)
	}
	starts := func(is func(rune) bool) bool {
		return most(func(subject string) bool {
			first, _ := utf8.DecodeRuneInString(scoped.ReplaceAllString(subject, ""))
			return is(first)
		})
	}
	return style{
		conventional: most(conventional.MatchString), scoped: most(scoped.MatchString),
		upper: starts(unicode.IsUpper), lower: starts(unicode.IsLower),
		period: most(func(subject string) bool { return strings.HasSuffix(subject, ".") }),
	}
}

// apply returns the subject of a commit that changes files in this style.
func (s style) apply(subject string, files []string) string {
	prefix := scoped.FindString(subject)
	text := strings.TrimRight(subject[len(prefix):], ".")
	switch {
	case s.conventional && !conventional.MatchString(prefix):
		prefix = "fix: "
		if conventional.MatchString(strings.ToLower(scoped.FindString(subject))) {
			prefix = strings.ToLower(scoped.FindString(subject))
		}
	case s.scoped && prefix == "" && len(files) > 0:
		prefix = scopeOf(files[0]) + ": "
	}
	if first, size := utf8.DecodeRuneInString(text); plainWord.MatchString(text) && s.upper {
		text = string(unicode.ToUpper(first)) + text[size:]
	} else if plainWord.MatchString(text) && s.lower {
		text = string(unicode.ToLower(first)) + text[size:]
	}
	if s.period {
		text += "."
	}
	return clip.Line(prefix+text, 2*maxSubject)
}

// scopeOf names the part of a project that a file belongs to.
func scopeOf(file string) string {
	if dir := path.Dir(file); dir != "." {
		return path.Base(dir)
	}
	return strings.TrimSuffix(file, path.Ext(file))
}
