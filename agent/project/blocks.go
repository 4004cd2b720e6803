package project

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/extract"
)

var (
	fenceLine = regexp.MustCompile("^( *)(```+|~~~+)([^`]*?)\\s*$")
	fileName  = regexp.MustCompile(`(?:\b[A-Za-z]:)?[\w./\\~-]*\w\.(?:py|pyi|md|rst|txt|toml|cfg|ini|json|ya?ml|csv|sql|html|css|js|sh)\b`)
	// nameComment matches a first line that holds a file's name and little else.
	nameComment = regexp.MustCompile(`^(?:#|//|--) *(?i:(?:file|filename|path): *)?(\S+) *\r?\n`)
)

// namedBlocks reads a reply that gives each file as a code block, with its name
// on the fence, in a first comment, or on the line before. The action's code is
// the project as JSON.
func namedBlocks(_ context.Context, in extract.Input) (extract.Action, error) {
	files, lines := Files{}, slices.Collect(strings.Lines(in.Reply.Message.Text))
	var caption string
	for i := 0; i < len(lines); i++ {
		open := fenceLine.FindStringSubmatch(lines[i])
		if open == nil {
			caption = cmp.Or(strings.TrimSpace(lines[i]), caption)
			continue
		}
		indent, marker, info := open[1], open[2], open[3]
		body, used := blockBody(lines[i+1:], indent, marker, strings.HasPrefix(strings.TrimSpace(info), "py"))
		if name := blockName(caption, info, body); name != "" {
			files[name] = body
		}
		i, caption = i+used, ""
	}
	if len(files) == 0 {
		return extract.Action{}, nil
	}
	return extract.Action{Code: files.JSON(), Notes: []string{"Your code blocks were taken as the files that they name."}}, nil
}

// blockBody returns a block's text, and how many lines it takes with its closing
// fence. Blocks within it, as in a README, and Python's long strings do not end it.
func blockBody(lines []string, indent, marker string, python bool) (string, int) {
	var body strings.Builder
	depth, quoted := 0, false
	for i, line := range lines {
		if m := fenceLine.FindStringSubmatch(line); m != nil && !quoted && strings.HasPrefix(m[2], marker) && len(m[1]) < len(indent)+4 {
			if m[3] == "" && depth == 0 {
				return body.String(), i + 1
			} else if m[3] == "" {
				depth--
			} else {
				depth++
			}
		}
		quoted = python && quoted != (strings.Count(line, `"""`)%2 == 1)
		body.WriteString(strings.TrimPrefix(line, indent))
	}
	return body.String(), len(lines)
}

func blockName(caption, info, body string) string {
	if name := fileName.FindString(info); name != "" {
		return name
	}
	language := strings.ToLower(strings.TrimSpace(info))
	// A command or its output is not the file that its caption mentions.
	fits := func(name string) bool {
		if strings.HasSuffix(name, ".py") {
			return language == "" || strings.HasPrefix(language, "py")
		}
		return !strings.HasPrefix(language, "py") && (strings.HasSuffix(name, ".sh") || !slices.Contains([]string{"bash", "sh", "shell", "console"}, language))
	}
	if m := nameComment.FindStringSubmatch(body); m != nil && fileName.FindString(m[1]) == m[1] && fits(m[1]) {
		return m[1]
	}
	names := slices.DeleteFunc(fileName.FindAllString(caption, 8), func(name string) bool { return !fits(name) })
	// A sentence that names two files, or leads to an untagged block, may be about either.
	if len(names) != 1 || language == "" && len(strings.Fields(caption)) > 4 {
		return ""
	}
	// Tests are often introduced by the name of the file that they test.
	if strings.Contains(body, "def test_") && !strings.Contains(names[0], "test") {
		return ""
	}
	return names[0]
}
