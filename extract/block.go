package extract

import (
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
	return chooser(func(r *reply) Action { return r.block(wanted, false) })
}

// Shell returns an extractor that turns the reply's first bash or sh block into
// a call of tool, with the block as the argument param.
func Shell(tool, param string) Extractor {
	return chooser(func(r *reply) Action { return r.command(tool, param) })
}

// command turns the first shell block into a call, which gets the notes.
func (r *reply) command(tool, param string, notes ...string) Action {
	a := r.block([]string{"bash"}, true)
	if a.Code != "" {
		args := objectOf(member(param, quote(withoutPrompts(a.Code))))
		a.Code, a.Calls = "", []provider.Call{{Name: tool, Args: args}}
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
	best := slices.MinFunc(parts, byRank)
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
		var diff strings.Builder // a blank line between two diffs would be a line of the first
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
	}
	if !p.fenced {
		return
	}
	p.calls, p.err = nil, nil
	if p.lang == "" {
		p.rank = guessed
		if i := slices.IndexFunc(languages, func(lang string) bool { return mayBe(lang, p.body) }); i >= 0 {
			p.lang, p.notes = languages[i], []string{fmt.Sprintf(noteUntagged, languages[i])}
		}
	} else if p.lang != "python" {
		p.rank = marked
	}
	if p.lang == "json" {
		if v := parseJSON(p.body, 0); v.whole() && v.repaired {
			p.body, p.notes = string(v.raw), append(p.notes, "Your JSON was not valid and was repaired.")
		}
	}
}

var (
	diffStart = regexp.MustCompile(`(?m)^(?:diff --git |--- \S.*\n\+\+\+ \S)`)
	// diffLines matches the lines at the start of a text that belong to a diff.
	diffLines = regexp.MustCompile(`^(?:(?:[ +\\-]|@@|(?:diff|index|new|old|deleted|rename|similarity|copy) ).*(?:\n|$)|\n)*`)
)

// mayBe reports whether text without a tag may be in lang.
func mayBe(lang, text string) bool {
	switch lang {
	case "python":
		return looksLikePython(text)
	case "diff":
		return diffStart.MatchString(text)
	case "json":
		return starts(text, "{", "[") && parseJSON(text, 0).whole()
	}
	return true
}

// wholeBlock takes JSON or a diff that stands in the reply without a fence.
func (r *reply) wholeBlock(languages []string) Action {
	a, text := r.nothing(), r.visible(len(r.text))
	if r.cut() {
		return a
	}
	if loc := diffStart.FindStringIndex(text); loc != nil && slices.Contains(languages, "diff") {
		a.Code = strings.TrimRight(diffLines.FindString(text[loc[0]:]), "\n") + "\n"
		a.Thought = strings.TrimSpace(text[:loc[0]])
	} else if slices.Contains(languages, "json") {
		a.Thought, a.Code = jsonIn(text)
	}
	if a.Code != "" {
		a.Notes = []string{noteBare}
	}
	return a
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
			if json.Valid([]byte(text[at:v.end])) { // it keeps its layout
				return strings.TrimSpace(text[:at]), text[at:v.end]
			}
			return strings.TrimSpace(text[:at]), string(v.raw)
		}
		at = max(v.end, at+1)
	}
	return strings.TrimSpace(text), ""
}

var heredoc = regexp.MustCompile(`^<<-?[ \t]*["'\\]?([A-Za-z_][\w.-]*)`)

// A shellState follows a script's quotes and here-documents from line to line,
// since a fence inside one does not end the block.
type shellState struct {
	quote    byte
	heredocs []string // the words that end them
}

func (s *shellState) quoted() bool { return s.quote != 0 || len(s.heredocs) > 0 }

// read takes the script's next line, without its line break.
func (s *shellState) read(line string) {
	if s.quote == 0 && len(s.heredocs) > 0 {
		if strings.TrimSpace(line) == s.heredocs[0] {
			s.heredocs = s.heredocs[1:]
		}
		return
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && s.quote != '\'':
			i++
		case s.quote != 0:
			if c == s.quote {
				s.quote = 0
			}
		case c == '"' || c == '\'':
			s.quote = c
		case c == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t'):
			return
		case strings.HasPrefix(line[i:], "<<<"):
			i += 2 // a here-string, which opens nothing
		case strings.HasPrefix(line[i:], "<<"):
			if m := heredoc.FindStringSubmatch(head(line[i:], 80)); m != nil {
				s.heredocs = append(s.heredocs, m[1])
			}
		}
	}
}
