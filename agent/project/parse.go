package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// Parse reads a valid project from a model's reply or from [Files.JSON]. Besides
// {"files": {path: content}}, with the usual slips in JSON, it takes a list of
// files, nested folders, and code blocks that each carry a file's name.
func Parse(text string) (Files, error) {
	if len(text) > 8*maxBytes {
		return nil, fmt.Errorf("the text has %d bytes, and a project's limit is %d", len(text), maxBytes)
	}
	change, err := decode([]byte(text))
	if err != nil && !json.Valid([]byte(text)) {
		change, _, err = readReply(context.Background(), provider.Reply{Message: provider.Message{Text: text}}, "")
	}
	if err != nil {
		return nil, err
	}
	files := change.apply(nil)
	return files, files.Validate()
}

// A change gives files their new content, or nil to delete them.
type change map[string]*string

// apply returns a copy of base with c made in it.
func (c change) apply(base Files) Files {
	files := Files{}
	maps.Copy(files, base)
	for name, text := range c {
		if text == nil {
			delete(files, name)
		} else {
			files[name] = *text
		}
	}
	return files
}

var errNoFiles = errors.New("no files were found")

// readReply returns the files in a reply, and the action that says what was
// assumed about it. See blocks for module.
func readReply(ctx context.Context, reply provider.Reply, module string) (change, extract.Action, error) {
	var fault error
	for _, e := range []extract.Extractor{extract.Block("json"), extract.Guard(blocks(module))} {
		action, err := e.Extract(ctx, extract.Input{Reply: reply})
		if err != nil {
			return nil, action, err
		}
		if action.Code == "" {
			continue
		}
		c, err := decode([]byte(action.Code))
		if err == nil {
			return c, action, nil
		}
		fault = cmp.Or(fault, err)
	}
	if reply.Finish == provider.FinishLength {
		fault = errors.New("the reply was cut at the length limit, so it must be shorter")
	}
	return nil, extract.Action{}, cmp.Or(fault, errNoFiles)
}

// decode reads the JSON forms of a project.
func decode(data []byte) (change, error) {
	var top any
	if err := json.Unmarshal(data, &top); err != nil {
		return nil, fmt.Errorf("the JSON is not valid: %w", err)
	}
	object, _ := top.(map[string]any)
	files, wrapped := object["files"]
	if !wrapped {
		files = top
	}
	c := change{}
	err := c.addAll("", files)
	python := slices.ContainsFunc(slices.Collect(maps.Keys(c)), func(name string) bool { return path.Ext(name) == ".py" })
	if !wrapped && !python || err == nil && len(c) == 0 { // it is some other JSON
		return nil, errNoFiles
	}
	return c, err
}

// addAll adds an object of paths and contents, or a list of files.
func (c change) addAll(dir string, files any) error {
	switch files := files.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if err := c.add(dir+name, files[name]); err != nil {
				return err
			}
		}
		return nil
	case []any:
		for _, item := range files {
			file, _ := item.(map[string]any)
			name, _ := field(file, "path", "name", "filename", "file").(string)
			content := field(file, "content", "contents", "code")
			if name == "" || content == nil {
				return errors.New("each file in a list needs a path and a content")
			}
			if err := c.add(dir+name, content); err != nil {
				return err
			}
		}
		return nil
	}
	return errors.New(`"files" must map each path to its content`)
}

// add adds one file or one nested folder, in whatever form the model wrote it.
func (c change) add(name string, content any) error {
	name = strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./")
	if len(name) > maxPathBytes {
		return Files{name: ""}.Validate()
	}
	object, isObject := content.(map[string]any)
	text, isString := content.(string)
	lines, isLines := joinLines(content)
	switch inner := field(object, "content", "contents", "code"); {
	case content == nil:
		c[name] = nil
	case strings.HasSuffix(name, "/") && content == "": // an empty folder
	case isString:
		c[name] = &text
	case path.Ext(name) == ".json":
		data, _ := json.MarshalIndent(content, "", "  ") // it came from JSON
		c[name] = new(string(data) + "\n")
	case isLines:
		c[name] = &lines
	case inner != nil && path.Ext(name) != "":
		return c.add(name, inner)
	case isObject && path.Ext(name) == "":
		return c.addAll(strings.TrimSuffix(name, "/")+"/", object)
	default:
		return fmt.Errorf("the content of %q must be a string", name)
	}
	return nil
}

// joinLines returns the text of content, if it is a list of lines.
func joinLines(content any) (string, bool) {
	lines, isList := content.([]any)
	var text strings.Builder
	for _, item := range lines {
		line, ok := item.(string)
		if !ok {
			return "", false
		}
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return text.String(), isList
}

// field returns the first of the named fields that object has.
func field(object map[string]any, names ...string) any {
	for _, name := range names {
		if value, ok := object[name]; ok {
			return value
		}
	}
	return nil
}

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
	names = slices.Compact(names)
	if len(names) != 1 {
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
