package project

import (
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
	for _, f := range extract.Fences(text) {
		before := strings.TrimSpace(f.Before)
		caption := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
		// A later snippet that mentions a file, to show its use, does not replace it.
		if name := blockName(caption, f.Info, f.Body); name != "" && (!definition.MatchString(files[name]) || definition.MatchString(f.Body)) {
			files[name] = f.Body
		} else if f.Info == "" || strings.HasPrefix(strings.ToLower(f.Info), "py") {
			unnamed = append(unnamed, f.Body)
		}
	}
	return files, unnamed
}

// blockName returns the file that a block is, by its fence, its first line or the
// line before it, or "".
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
