package extract

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
)

// Block returns an extractor whose [Action.Code] is the content of the reply's
// fenced block in one of languages, or in any if none is given. A language's
// usual tags are alike: "py" and "python3" for "python", "patch" for "diff".
//
// Several Python blocks or diffs are joined; of others the first counts. Failing
// a tagged block, it takes an untagged one or the whole reply, if that reads as
// Python, JSON or a diff. A diff keeps its white space and ends in a line break.
func Block(languages ...string) Extractor {
	var wanted []string
	for _, lang := range languages {
		wanted = append(wanted, canonicalLanguage(lang))
	}
	return Func(func(ctx context.Context, in Input) (Action, error) {
		if err := ctx.Err(); err != nil {
			return Action{}, err
		}
		return scan(in).block(wanted, false), nil
	})
}

// Shell returns an extractor that turns the reply's first bash or sh block into
// a call of tool, with the block as the argument param.
func Shell(tool, param string) Extractor {
	return Func(func(ctx context.Context, in Input) (Action, error) {
		if err := ctx.Err(); err != nil {
			return Action{}, err
		}
		return scan(in).command(tool, param), nil
	})
}

// command turns the first shell block into a call, which gets the notes.
func (r *reply) command(tool, param string, notes ...string) Action {
	a := r.block([]string{"bash"}, true)
	if a.Code != "" {
		args := arguments{{param, quote(withoutPrompts(a.Code))}}
		a.Code, a.Calls = "", []provider.Call{{Name: tool, Args: args.object()}}
		a.Notes = append(a.Notes, notes...)
	}
	return a
}

// withoutPrompts keeps only the commands of a session that shows "$ " prompts.
func withoutPrompts(script string) string {
	if !strings.HasPrefix(script, "$ ") {
		return script
	}
	var b strings.Builder
	var state shellState
	continued := false
	for line := range strings.Lines(script) {
		command, prompted := strings.CutPrefix(line, "$ ")
		if state.quoted() || continued {
			command = line
		} else if !prompted {
			continue
		}
		b.WriteString(command)
		state.read(strings.TrimSuffix(command, "\n"))
		continued = strings.HasSuffix(command, "\\\n")
	}
	return strings.TrimSpace(b.String())
}

// block finds the block in one of languages. If it is to be run, a label such
// as "Output:" after it starts an invented observation.
func (r *reply) block(languages []string, run bool) Action {
	if slices.Contains(languages, "python") {
		r.findBare()
	}
	for i := range r.parts {
		r.parts[i].asBlock(languages)
	}
	parts, end := r.before(func(p part) bool {
		return p.fenced && (len(languages) == 0 || slices.Contains(languages, p.lang))
	}, run)
	if len(parts) == 0 {
		return r.wholeBlock(languages)
	}
	best := slices.MinFunc(parts, func(a, b part) int { return int(a.rank - b.rank) })
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.rank != best.rank || p.lang != best.lang })
	found := len(parts)
	if best.lang != "python" && best.lang != "diff" {
		parts = parts[:1]
	}
	a := r.action(parts, end, false)
	if found > len(parts) && a.Code != "" {
		a.Notes = append(a.Notes, fmt.Sprintf(noteFirstOnly, found))
	}
	if best.lang == "diff" && a.Code != "" {
		var diff strings.Builder
		for _, p := range parts {
			diff.WriteString(strings.TrimSuffix(strings.TrimRight(p.body, " \t"), "\n") + "\n")
		}
		a.Code, a.Breaks = diff.String(), nil
	}
	return a
}

// asBlock makes p a block of text, and gives an untagged one a language.
func (p *part) asBlock(languages []string) {
	if !p.isCalls() && p.form != 0 && p.lang == "" && slices.Contains(languages, "python") {
		p.fenced, p.lang = true, "python"
		return
	}
	if !p.fenced {
		return
	}
	if p.calls, p.err = nil, nil; p.lang != "python" {
		p.rank = marked
	}
	if p.lang == "json" {
		p.repairJSON()
	}
	if p.lang != "" {
		return
	}
	p.rank = guessed
	if i := slices.IndexFunc(languages, func(lang string) bool { return mayBe(lang, p.body) }); i >= 0 {
		p.lang, p.notes = languages[i], []string{fmt.Sprintf(noteUntagged, languages[i])}
		if p.lang == "json" {
			p.repairJSON()
		}
	}
}

func (p *part) repairJSON() {
	if v := parseJSON(p.body, 0); v.err == nil && v.repaired && !v.open && isBlank(p.body[v.end:]) {
		p.body, p.notes = string(v.raw), append(p.notes, "Your JSON was not valid and was repaired.")
	}
}

var diffStart = regexp.MustCompile(`(?m)^(?:diff --git |--- \S.*\n\+\+\+ \S)`)

// mayBe reports whether text without a tag may be in lang.
func mayBe(lang, text string) bool {
	switch lang {
	case "python":
		return looksLikePython(text)
	case "diff":
		return diffStart.MatchString(text)
	case "json":
		v := parseJSON(text, 0)
		return prefix(text, "{", "[") != "" && v.err == nil && !v.open && isBlank(text[v.end:])
	}
	return true
}

// wholeBlock takes JSON or a diff that stands in the reply without a fence.
func (r *reply) wholeBlock(languages []string) Action {
	a, text := r.nothing(), r.visible(len(r.text))
	if r.cut {
		return a
	}
	if loc := diffStart.FindStringIndex(text); loc != nil && slices.Contains(languages, "diff") {
		a.Code = diffAt(text[loc[0]:])
		a.Thought = strings.TrimSpace(text[:loc[0]])
	} else if slices.Contains(languages, "json") {
		a.Thought, a.Code = jsonIn(text)
	}
	if a.Code != "" {
		a.Notes = []string{noteBare}
	}
	return a
}

// diffAt returns the lines at the start of text that belong to a diff.
func diffAt(text string) string {
	n := 0
	for line := range strings.Lines(text) {
		if prefix(line, " ", "+", "-", "@@", "\\", "\n", "diff ", "index ", "new ", "old ", "deleted ", "rename ", "similarity ", "copy ") == "" {
			break
		}
		n += len(line)
	}
	return strings.TrimRight(text[:n], "\n") + "\n"
}

// jsonIn returns the first JSON object or array that ends a line of text, and
// the prose before it. It passes over a few brackets that belong to the prose.
func jsonIn(text string) (prose, value string) {
	at := 0
	for range 16 {
		i := strings.IndexAny(text[at:], "{[")
		if i < 0 {
			break
		}
		at += i
		v := parseJSON(text, at)
		if v.err == nil && !v.open && isBlank(strings.TrimPrefix(text[v.end:lineEnd(text, v.end)], ".")) {
			if json.Valid([]byte(text[at:v.end])) {
				return strings.TrimSpace(text[:at]), text[at:v.end]
			}
			return strings.TrimSpace(text[:at]), string(v.raw)
		}
		at = max(v.end, at+1)
	}
	return strings.TrimSpace(text), ""
}
