package project

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
)

var (
	fenceLine  = regexp.MustCompile("^( *)(```+|~~~+)([^`]*?)\\s*$")
	fileName   = regexp.MustCompile(`(?:\b[A-Za-z]:)?[\w./\\~-]*\w\.(?:py|pyi|md|rst|txt|toml|cfg|ini|json|ya?ml|csv|sql|html|css|js|sh)\b`)
	definition = regexp.MustCompile(`(?m)^(?:async def|def|class) +(\w+)`)
	// nameComment matches a first line that holds a file's name and little else.
	nameComment = regexp.MustCompile(`^(?:#|//|--) *(?i:(?:file|filename|path): *)?(\S+) *\r?\n`)
)

// blocks returns an extractor for a reply that gives each file as a code block.
// The action's code is the project as JSON. If module is not empty, Python blocks
// without a name may be that file and its tests. Several for one file are joined,
// so that a later definition replaces an earlier one.
func blocks(module string) extract.Extractor {
	return extract.Func(func(_ context.Context, in extract.Input) (action extract.Action, _ error) {
		files, unnamed := readBlocks(in.Reply.Message.Text)
		named := maps.Clone(files)
		for _, body := range unnamed {
			if name := guessName(body, module); name != "" && named[name] == "" {
				files[name] = strings.TrimPrefix(files[name]+"\n\n"+body, "\n\n")
			}
		}
		if len(files) > 0 {
			action.Code = files.JSON()
			action.Notes = []string{"Your code blocks were taken as these files: " + clip.Line(strings.Join(files.Paths(), ", "), 300)}
		}
		return action, nil
	})
}

// soleModule returns the one Python file that spec names, tests aside, or "".
func soleModule(spec string) string {
	names := slices.DeleteFunc(fileName.FindAllString(spec, -1), func(name string) bool {
		return path.Ext(name) != ".py" || strings.HasPrefix(path.Base(name), "test_")
	})
	if names = slices.Compact(names); len(names) != 1 {
		return ""
	}
	return names[0]
}

// guessName returns the file that a Python block without a name is, or "" for
// one that only shows its use.
func guessName(body, module string) string {
	first := definition.FindStringSubmatch(body)
	if module == "" || first == nil {
		return ""
	}
	stem := regexp.QuoteMeta(strings.TrimSuffix(path.Base(module), ".py"))
	imports := regexp.MustCompile(`(?m)^[ \t]*(?:from|import) .*\b` + stem + `\b`).MatchString(body)
	switch {
	case imports && strings.Contains(body, "def test_"), strings.HasPrefix(strings.ToLower(first[1]), "test"):
		return "test_" + path.Base(module)
	case imports:
		return ""
	}
	return module
}

// readBlocks returns the blocks that have a file's name on the fence, in a first
// comment or on the line before, and apart from them the other Python blocks.
func readBlocks(text string) (files Files, unnamed []string) {
	files = Files{}
	lines := slices.Collect(strings.Lines(text))
	var caption string
	for i := 0; i < len(lines); i++ {
		open := fenceLine.FindStringSubmatch(lines[i])
		if open == nil {
			caption = cmp.Or(strings.TrimSpace(lines[i]), caption)
			continue
		}
		indent, marker, info := open[1], open[2], open[3]
		python := strings.HasPrefix(strings.ToLower(strings.TrimSpace(info)), "py")
		body, used := blockBody(lines[i+1:], indent, marker, python)
		// A later snippet that mentions a file, to show its use, does not replace it.
		if name := blockName(caption, info, body); name != "" && (!definition.MatchString(files[name]) || definition.MatchString(body)) {
			files[name] = body
		} else if python || info == "" {
			unnamed = append(unnamed, body)
		}
		i, caption = i+used, ""
	}
	return files, unnamed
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
