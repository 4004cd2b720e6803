package rank

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// maxIssue is how much of an issue is read: its start and its end.
const maxIssue = 64 << 10

// An issue is a report, taken apart.
type issue struct {
	text, title string
	prose       string // the sentences, without code, logs and version lists
	mentions    []mention
}

// A mention is a name in an issue, such as slugify or models.Field.clean.
type mention struct {
	parts []string
	place place
	// code reports that the name is written as code, and is no plain word.
	code bool
}

// A place is a part of an issue.
type place int

const (
	inCode place = iota
	inProse
	inTitle
)

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	dottedName  = regexp.MustCompile(`[\pL_][\pL\d_]*(?:(?:\(\))?(?:\.|::)[\pL_][\pL\d_]*)*`)
)

// readIssue sorts the lines of text into title, prose and code. Frames are left to [issue.frames].
func readIssue(text string) *issue {
	text = strings.ReplaceAll(clip.Middle(text, maxIssue), "\r\n", "\n")
	if stripped := htmlComment.ReplaceAllString(text, ""); strings.TrimSpace(stripped) != "" {
		text = stripped // comments are the instructions of an issue template
	}
	is := &issue{text: strings.TrimSpace(text)}
	var prose strings.Builder
	fenced := false
	for line := range strings.Lines(is.text) {
		switch {
		// This is looser than a reader of Markdown, which takes no fence that text precedes.
		// Only the kind of each line matters here, and the weights were fitted to this rule.
		case strings.Count(line, "```") == 1:
			fenced = !fenced
		case is.title == "":
			is.title = line
			is.findMentions(line, inTitle)
		case !fenced && isSentence(line):
			prose.WriteString(line)
			is.findMentions(line, inProse)
		case !isFrame(line):
			is.findMentions(line, inCode)
		}
	}
	is.prose = prose.String()
	return is
}

// isSentence tells prose from code, which many trackers do not mark.
func isSentence(line string) bool {
	if strings.HasPrefix(line, "\t") || strings.HasPrefix(line, ">>>") || strings.HasPrefix(line, "from ") {
		return false
	}
	words, fields := 0, strings.Fields(line)
	for _, field := range fields {
		if strings.TrimFunc(strings.TrimRight(field, ".,:;!?"), unicode.IsLetter) == "" {
			words++
		}
	}
	return words >= 3 && 2*words >= len(fields)
}

// findMentions adds the names in a line, which lies at the given place.
func (is *issue) findMentions(line string, where place) {
	for _, span := range dottedName.FindAllStringIndex(line, -1) {
		name, before, after := line[span[0]:span[1]], line[:span[0]], line[span[1]:]
		if strings.HasSuffix(before, "/") || strings.HasPrefix(after, "/") && where == inCode {
			continue // part of a path
		}
		parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".:()", r) })
		code := len(parts) > 1 || strings.Contains(name, "_") || strings.ContainsFunc(name[1:], unicode.IsUpper) ||
			strings.HasPrefix(after, "(") || strings.HasSuffix(before, "`") || strings.HasSuffix(before, ".")
		is.mentions = append(is.mentions, mention{parts, where, code})
	}
}

// compounds joins each two words in a row, so that "file field" finds FileField.
func compounds(text string) string {
	var b strings.Builder
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(text, "-", " ")))
	for i := 1; i < len(words); i++ {
		if pair := words[i-1] + strings.TrimRight(words[i], ".,:;"); len(words[i-1]) > 2 && len(words[i]) > 2 && strings.TrimFunc(pair, unicode.IsLetter) == "" {
			b.WriteString(pair + " ")
		}
	}
	return b.String()
}
