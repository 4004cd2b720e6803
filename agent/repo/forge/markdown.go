package forge

// This file writes untrusted text as Markdown. All of it is defused, code too, so
// nothing depends on a forge agreeing with us about where code ends.

import (
	"regexp"
	"strings"
)

var (
	fence     = regexp.MustCompile("^\\s*(```+|~~~+)[^`]*$")
	backticks = regexp.MustCompile("`+")
	// inline matches what stays, which is a code span or a word with underscores
	// inside, or else one character that could be markup.
	inline = regexp.MustCompile("`[^`]+`|[[:alnum:]]+(?:_+[[:alnum:]]+)+|[\\\\`*_~|$<\\[\\]]")
	// blockStart matches the place before what would start a heading, a quote, a
	// rule, a table or a bot's /command, also in an item of a list.
	blockStart = regexp.MustCompile(`^((?:(?:[-+]|[0-9]+[.)])\s+)*)([#>=:/]|-[-\s]*$|--)`)
)

// markdown returns paragraphs that look as text does, and end all that they begin.
func markdown(text string) string {
	var out, code []string
	opening := ""
	for line := range strings.SplitSeq(printable(text), "\n") {
		m := fence.FindStringSubmatch(line)
		switch {
		case opening == "" && m != nil:
			opening = m[1]
		case opening == "":
			out = append(out, markdownLine(line))
		case m != nil && strings.HasPrefix(m[1], opening) && strings.TrimSpace(line) == m[1]:
			out = append(out, codeBlock(strings.Join(code, "\n")))
			opening, code = "", nil
		default:
			code = append(code, line)
		}
	}
	return strings.Join(append(out, codeBlock(strings.Join(code, "\n"))), "\n")
}

func markdownLine(line string) string {
	line = strings.TrimSpace(Defuse(line))
	if item, ok := strings.CutPrefix(line, "* "); ok {
		line = "- " + item
	}
	line = inline.ReplaceAllStringFunc(line, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return `\` + match
	})
	return blockStart.ReplaceAllString(line, `$1\$2`)
}

// codeBlock returns code between fences that are longer than any in it.
func codeBlock(code string) string {
	code = strings.Trim(defuse(code, looseAt), "\n")
	if strings.TrimSpace(code) == "" {
		return ""
	}
	longest := 2
	for _, run := range backticks.FindAllString(code, -1) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + code + "\n" + fence
}
