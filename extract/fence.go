package extract

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/reasoning"
)

// A Fence is a fenced block of Markdown, as [Fences] finds it.
type Fence struct {
	// Before is the text between the previous block and this one.
	Before string
	// Info is the rest of the opening line, such as "python title=app.py".
	Info string
	// Body is the block's lines, less the indentation that they share with the fence.
	Body string
	// Closed reports that the block has its closing fence.
	Closed bool
}

// openingLine matches a line that opens a fence. Its groups are the indentation, the marker and the info.
var openingLine = regexp.MustCompile("^([ \t]*)(```+|~~~+)([^`]*)$")

// Fences returns the fenced blocks of text, for a format of your own. A block's
// opening fence has a line to itself. Its end is found as by the extractors: a
// fence in a Python string, in a here-document or of a nested block does not end it.
// Since a block may be a whole file, a closing fence with a line to itself is
// preferred to any sloppier one.
func Fences(text string) (fences []Fence) {
	s := newScanner(&reply{text: text})
	for at, prose := 0, 0; at < len(text); {
		next := min(lineEnd(text, at)+1, len(text))
		m := openingLine.FindStringSubmatch(text[at:next])
		if m == nil {
			at = next
			continue
		}
		o := opener{marker: m[2], lang: canonicalLanguage(fenceTag.FindStringSubmatch(m[3])[1]), indent: len(m[1]), body: next, strict: true}
		b := s.fenceEnd(o)
		body := strings.TrimRight(text[o.body:b.bodyEnd], " \t") // the indentation of the closer
		body = unindent(body, min(o.indent, indentOf(strings.TrimLeft(body, "\r\n"))))
		fences = append(fences, Fence{Before: text[prose:at], Info: strings.TrimSpace(m[3]), Body: body, Closed: b.closer != ""})
		at, prose = b.end, b.end
	}
	return fences
}

// aliases holds the tags that are other names for a language.
var aliases = map[string]string{
	"py": "python", "py3": "python", "python2": "python", "python3": "python",
	"ipython": "python", "ipython3": "python", "tool_code": "python", "code": "python",
	"sh": "bash", "shell": "bash", "zsh": "bash", "console": "bash", "shell-session": "bash",
	"patch": "diff", "udiff": "diff",
	"jsonc": "json", "json5": "json", "jsonl": "json",
	"yml":    "yaml",
	"md":     "markdown",
	"golang": "go",
}

// canonicalLanguage maps a fence's tag to one name for each language.
func canonicalLanguage(tag string) string {
	return cmp.Or(aliases[strings.ToLower(tag)], strings.ToLower(tag))
}

var (
	// fenceTag matches the language after a fence, or nothing if there is none.
	fenceTag = regexp.MustCompile(`^(?:[ \t]*\{?\.?([A-Za-z][\w+#-]*)(?:\.\d+)?\}?)?`)
	// sessionLine matches any line of an interactive session. Its group is the statement after a prompt.
	sessionLine = regexp.MustCompile(`(?:>>>|\.\.\.) (.*\n?)|.*\n?`)
	// fenceAttributes matches what may follow the tag without being code.
	fenceAttributes = regexp.MustCompile(`^(?::\S*|\s*\{[\w\s,.=#-]*\}|\s+\(?[\w/-]+\.\w{1,4}\)?|(?:\s+(?:title|file(?:name)?|name|linenums|hl_lines|id)=(?:"[^"]*"|\S+))+|\s+(?:copy|showLineNumbers))?\s*$`)
)

// A block is the extent of a fence's or a tag's content.
type block struct {
	bodyEnd, end int
	closer       string // "" if the block was not closed
}

// An opener is the line that opens a fence.
type opener struct {
	marker, lang string
	indent       int
	body         int  // where the content starts
	tagOnly      bool // nothing but attributes follows the tag
	sameLine     bool // it starts on the opener's line
	strict       bool // Markdown's rules come before guesses at what a model forgot
}

// readOpener reads the fence at at. In the middle of a line it opens a block only
// if a tag or a colon before it shows that, since prose mentions fences too.
func (s *scanner) readOpener(at int) (o opener, ok bool) {
	if marker := prefix(s.text[at:], "```", "~~~"); marker == "" || marker == "~~~" && !s.startsLine(at) {
		return o, false
	}
	o.marker = s.text[at : at+runLength(s.text, at)]
	after := at + len(o.marker)
	info := head(s.text[after:], 400)
	info = info[:lineEnd(info, 0)]
	before := s.text[max(at-80, 0):at]
	o.indent = len(lastLine(before))
	if lead := strings.TrimSpace(lastLine(before)); strings.HasPrefix(lead, ">") && strings.Trim(lead, "> ") == "" {
		return o, false // inside a quotation
	}
	m := fenceTag.FindStringSubmatch(info)
	o.lang, o.body = canonicalLanguage(m[1]), min(after+len(info)+1, len(s.text))
	rest := info[len(m[0]):]
	known := o.lang == "python" || o.lang == "bash" || o.lang == "json"
	switch closed := strings.Contains(rest, o.marker); {
	case len(info) < 400 && fenceAttributes.MatchString(rest):
		o.tagOnly = true
		return o, s.startsLine(at) || o.lang != "" || strings.HasSuffix(strings.TrimSpace(before), ":")
	case known && (closed || s.startsLine(at)):
		o.body, o.sameLine = s.skipSpace(after+len(m[0])), true
	case s.startsLine(at) && (closed || o.lang == "" || strings.HasPrefix(rest, "(")):
		o.lang, o.body, o.sameLine = "", after, true
	default:
		return o, s.startsLine(at)
	}
	return o, true
}

// readFence adds the block that opens at at: as calls, as code or as other text.
func (s *scanner) readFence(at int) int {
	o, ok := s.readOpener(at)
	if !ok || s.nested {
		return 0
	}
	if o.lang == "" && starts(s.text[o.body:], "diff --git ", "--- ") {
		o.lang = "diff"
	}
	b := s.fenceEnd(o)
	p := s.blockPart(at, o, b)
	p.fenced, p.lang = true, o.lang
	if p.notes == nil && (o.sameLine || !s.startsLine(b.end-len(b.closer))) {
		p.notes = append(p.notes, noteSameLine)
	}
	if slices.Contains([]string{"output", "tool_output", "tool_outputs", "observation"}, o.lang) {
		p.observed = likely
	}
	if s.callsInFence(&p) {
		return s.add(p)
	}
	if o.lang == "diff" { // its white space is part of it
		p.body = unindent(p.body, min(o.indent, indentOf(p.body)))
	} else {
		p.body = tidyCode(p.body, o.indent)
	}
	switch {
	case o.lang == "python" && strings.HasPrefix(p.body, ">>> "):
		p.form, p.rank, p.notes = formFence, guessed, append(p.notes, notePrompts)
		p.body = strings.TrimSpace(sessionLine.ReplaceAllString(p.body, "$1"))
	case o.lang == "python":
		p.form = formFence
	case o.lang == "" && looksLikePython(p.body):
		p.form, p.rank = formFence, guessed
		p.notes = append(p.notes, fmt.Sprintf(noteUntagged, "Python"))
	}
	return s.add(p)
}

// blockPart returns the part for the block that opens at at, with a note if its own closer is missing.
func (s *scanner) blockPart(at int, o opener, b block) part {
	p := part{start: at, end: b.end, body: s.text[o.body:b.bodyEnd]}
	if b.closer == "" {
		p.body, p.open = trimEndMarker(p.body, o.lang), s.atEnd(b.end)
	}
	if !strings.HasPrefix(b.closer, o.marker) {
		p.notes = []string{noteUnclosed}
	}
	return p
}

// fenceEnd finds the closer by the rules of the block's language.
func (s *scanner) fenceEnd(o opener) block {
	if o.lang == "python" || o.lang == "json" {
		return s.codeEnd(o)
	}
	if o.lang == "" && s.budget > 0 {
		b := s.codeEnd(o)
		body := s.text[o.body:b.bodyEnd]
		if o.sameLine || looksLikePython(body) || !o.strict && starts(strings.TrimSpace(body), "{", "[") {
			return b
		}
		s.spend(len(body))
	}
	return s.textEnd(o)
}

// textEnd finds the end of a block line by line. An inner fence with a tag opens
// a nested block, unless that leaves the outer one open: then it, or the end of
// reasoning, shows where the model forgot the closer.
func (s *scanner) textEnd(o opener) block {
	var fallback block
	var shell shellState
	depth := 0
	for at := o.body; at < len(s.text) && (fallback.end == 0 || s.budget > 0); at = lineEnd(s.text, at) + 1 {
		line := strings.TrimRight(s.text[at:lineEnd(s.text, at)], " \t\r")
		indent, end := indentOf(line), at+len(line)
		if fallback.end > 0 {
			s.spend(len(line) + 1)
		}
		// In a diff, an indented fence is a line of context. To Markdown, a tab is four spaces.
		mayIndent := o.lang != "diff" && (!o.strict || !strings.Contains(line[:indent], "\t"))
		fenced := strings.HasPrefix(line[indent:], o.marker) && (indent <= o.indent || indent <= o.indent+3 && mayIndent)
		rest := strings.TrimLeft(line[indent:], o.marker[:1])
		closes, closer := fenced && (rest == "" || !o.strict && word(rest) == ""), block{at + indent, end - len(rest), o.marker}
		var guess block
		switch {
		case shell.quoted() && closes:
			guess = closer
		case shell.quoted():
		case closes && depth == 0:
			return closer
		case closes:
			depth--
		case fenced:
			depth++
			guess = block{at, at, ""}
		case strings.HasSuffix(line, o.marker) && o.lang != "diff":
			guess = block{end - len(o.marker), end, o.marker}
		case reasoning.Closer(line, "") != "" || strings.HasPrefix(line, "Observation:"):
			guess = block{at, at, ""}
		}
		if o.lang == "bash" && (shell.quoted() || !fenced) {
			if !fenced && guess.end > 0 && !o.strict {
				return guess // outside quotes, neither can be part of a script
			}
			shell.read(line)
		}
		if o.strict {
			shell.quote = 0 // an apostrophe in a command's output must not swallow the next block
		}
		fallback = cmp.Or(fallback, guess)
	}
	return cmp.Or(fallback, block{len(s.text), len(s.text), ""})
}

// callLanguages are the tags under which models write calls.
var callLanguages = []string{"", "json", "xml", "python", "tool_call", "tool_calls", "tool", "function_call", "action"}

// callsInFence reads a block that holds calls and no code.
func (s *scanner) callsInFence(p *part) bool {
	body := strings.TrimSpace(p.body)
	if !slices.Contains(callLanguages, p.lang) || !starts(body, "{", "[", "<", "Action:", "Thought:") || p.lang == "python" && body[0] != '{' {
		return false
	}
	inner := newScanner(&reply{text: body, tools: s.tools})
	inner.nested, inner.budget = true, 8*len(body)
	inner.run(0)
	if len(inner.parts) == 0 {
		return false
	}
	first := inner.parts[0]
	if len(inner.parts) == 1 && first.form != 0 && !first.isCalls() && first.start == 0 && p.lang == "json" { // a call of a Python tool
		p.form, p.rank, p.lang = formJSON, plain, "python"
		p.body, p.notes = first.body, append(p.notes, first.notes...)
		return true
	}
	if !first.isCalls() || first.start > 0 && body[0] != 'T' { // only a "Thought:" may precede the call
		return false
	}
	parts, _ := inner.before(part.isCalls, true)
	p.form, p.rank, p.body = first.form, first.rank, body
	for _, q := range parts {
		if p.err == nil && q.rank == p.rank {
			p.calls, p.notes, p.err = append(p.calls, q.calls...), append(p.notes, q.notes...), q.err
		}
	}
	return true
}

// trimEndMarker removes what is left of a closer at the end of an open block.
func trimEndMarker(body, lang string) string {
	text := strings.TrimRight(body, " \t\r\n")
	for _, marker := range append([]string{"</code>", "<end_code>", "<end_action>"}, endTokens...) {
		for n := len(marker); n >= 2; n-- {
			rest, ok := strings.CutSuffix(text, marker[:n])
			if ok && (n > 4 || marker[1] == '/' || strings.HasSuffix(rest, "\n")) {
				return rest
			}
		}
	}
	rest := strings.TrimRight(text, "`")
	if rest != text && (lang == "python" || strings.HasSuffix(rest, "\n")) || strings.HasSuffix(text, "\n<") {
		return strings.TrimSuffix(rest, "<")
	}
	return body
}

// tidyCode removes the blank lines around code, and the indentation that its
// first line has or that its fence has, whichever all statements share.
func tidyCode(body string, fenceIndent int) string {
	body = strings.TrimRight(strings.ReplaceAll(body, "\r\n", "\n"), " \t\r\n")
	first := len(body) - len(strings.TrimLeft(body, " \t\n"))
	body = body[strings.LastIndexByte(body[:first], '\n')+1:]
	indent := indentOf(body)
	for line := range strings.Lines(body) {
		if indent > fenceIndent && indentOf(line) < indent && !isBlank(line) {
			return strings.TrimLeft(unindent(body, fenceIndent), " \t")
		}
	}
	return unindent(body, indent)
}

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }

// unindent removes up to n bytes of indentation from each line.
func unindent(text string, n int) string {
	if n == 0 {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(line[min(indentOf(line), n):])
	}
	return b.String()
}
