package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// renameArguments gives an argument the name of the one parameter that means the
// same, as filepath does for path, and says so. A name that is merely close is
// left for the tool to refuse, since amount is not amount_cents.
func renameArguments(spec provider.ToolSpec, raw json.RawMessage) (_ json.RawMessage, notes []string) {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(raw, &args) // what is no object has no names, and is for the tool to refuse
	params := paramOrder(spec)
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(args)), func(name string) bool { return slices.Contains(params, name) })
	if len(unknown) == 0 || !isClosed(spec.Schema) {
		return raw, nil
	}
	for _, written := range unknown {
		if name := synonym(written, params); name != "" && args[name] == nil {
			args[name] = args[written]
			delete(args, written)
			raw, _ = json.Marshal(args) // all of it is JSON already
			notes = append(notes, fmt.Sprintf("%s has no parameter %s; it was taken as %s.", spec.Name, clip.Line(written, 80), name))
		}
	}
	return raw, notes
}

// isClosed reports whether schema gives no meaning to names beyond its properties.
func isClosed(schema json.RawMessage) bool {
	var s struct{ AdditionalProperties, PatternProperties any }
	return json.Unmarshal(schema, &s) == nil && s.PatternProperties == nil && (s.AdditionalProperties == nil || s.AdditionalProperties == false)
}

// synonym returns the only one of params that means what written does, or "".
func synonym(written string, params []string) string {
	wanted, itsFiller := sense(written)
	same := slices.DeleteFunc(slices.Clone(params), func(param string) bool {
		core, filler := sense(param)
		return core != wanted || filler != "" && itsFiller != "" && filler != itsFiller // a name is no number
	})
	switch {
	case len(same) == 1:
		return same[0]
	case written == "path": // it names a file first, and else a folder
		return synonym("directory", params)
	}
	return ""
}

var (
	nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+|[^\w-]`)
	// sameWords holds the words that models use for one another in tools' parameters.
	sameWords = map[string]string{
		"filepath": "file", "filename": "file", "path": "file", "files": "file", "glob": "file",
		"dir": "directory", "dirpath": "directory", "folder": "directory", "cwd": "directory", "workdir": "directory",
		"cmd": "command", "query": "pattern", "regex": "pattern", "source": "code", "contents": "content", "tests": "test",
		"string": "text", "str": "text",
	}
	// fillers add nothing to another word: start_line is start, and old_text is old.
	fillers = []string{"text", "line", "number", "name", "list", "pattern", "working"}
)

// sense reduces a parameter's name to the words that carry its meaning, and the
// first filler that it drops.
func sense(name string) (core, dropped string) {
	words := nameWord.FindAllString(name, 16)
	for i, word := range words {
		word = strings.ToLower(word)
		words[i] = cmp.Or(sameWords[word], word)
	}
	words = slices.Compact(slices.Sorted(slices.Values(words)))
	for _, filler := range fillers {
		if len(words) > 1 && slices.Contains(words, filler) {
			dropped = cmp.Or(dropped, filler)
			words = slices.DeleteFunc(words, func(word string) bool { return word == filler })
		}
	}
	return strings.Join(words, " "), dropped
}
