package extract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxDepth = 100

var errCut = errors.New("it stops in the middle of a value")

// A value is JSON that was read from a reply.
type value struct {
	raw      json.RawMessage
	end      int // where it ends, or where reading failed
	repaired bool
	open     bool // the text ended, and its last bracket was assumed
	err      error
}

// parseJSON reads the value at at. Valid JSON keeps its meaning exactly. Beyond
// that it takes what models write by mistake: Python's literals and quotes, bare
// keys, trailing commas, comments, and raw line breaks and unknown escapes in
// strings. It assumes missing brackets only where no value can have been cut.
func parseJSON(text string, at int) value {
	p := &jsonParser{text: text, at: at}
	err := p.value(0)
	return value{p.out, p.at, p.repaired, p.open, err}
}

type jsonParser struct {
	text           string
	at             int
	out            []byte
	repaired, open bool
}

// peek skips white space and comments, and returns the next byte or 0.
func (p *jsonParser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		switch c := p.text[p.at]; {
		case c == '#' || strings.HasPrefix(p.text[p.at:], "//"):
			p.at, p.repaired = lineEnd(p.text, p.at)-1, true
		case c != ' ' && c != '\n' && c != '\t' && c != '\r':
			return c
		}
	}
	return 0
}

func (p *jsonParser) unexpected() error {
	if p.at >= len(p.text) {
		return errCut
	}
	return syntaxError(head(p.text[p.at:], 20))
}

// A syntaxError holds the text at which JSON went wrong.
type syntaxError string

func (e syntaxError) Error() string { return fmt.Sprintf("its JSON is not valid at %q", string(e)) }

func (p *jsonParser) value(depth int) error {
	switch c := p.peek(); {
	case depth > maxDepth:
		return errors.New("it is nested too deeply")
	case c == '{':
		return p.container('{', '}', depth)
	case c == '[':
		return p.container('[', ']', depth)
	case c == '"' || c == '\'':
		return p.string()
	case strings.HasPrefix(p.text[p.at:], gemmaQuote):
		return p.gemmaString()
	}
	return p.literal()
}

func (p *jsonParser) container(opener, closer byte, depth int) error {
	p.at++
	p.out = append(p.out, opener)
	for n := 0; p.peek() != closer; n++ {
		if n > 0 {
			p.out = append(p.out, ',')
		}
		if opener == '{' {
			if err := p.key(); err != nil {
				return err
			}
		}
		if err := p.value(depth + 1); err != nil {
			return err
		}
		end := p.at
		switch c, last := p.peek(), p.out[len(p.out)-1]; {
		case c == ',':
			p.at++
			p.repaired = p.peek() == closer || p.repaired
		case c == closer:
		case prefix(p.text[p.at:], "</", "<|", "```") != "", p.at == len(p.text) && depth == 0 && (last == '}' || last == ']'):
			p.repaired, p.open = true, p.at == len(p.text)
			p.at, p.out = end, append(p.out, closer)
			return nil
		default:
			return p.unexpected()
		}
	}
	p.at++
	p.out = append(p.out, closer)
	return nil
}

func (p *jsonParser) key() error {
	if c := p.peek(); c == '"' || c == '\'' {
		if err := p.string(); err != nil {
			return err
		}
	} else if strings.HasPrefix(p.text[p.at:], gemmaQuote) {
		if err := p.gemmaString(); err != nil {
			return err
		}
	} else if w := word(p.text[p.at:]); w != "" {
		p.at, p.out, p.repaired = p.at+len(w), append(p.out, quote(w)...), true
	} else {
		return p.unexpected()
	}
	if p.peek() != ':' {
		return p.unexpected()
	}
	p.at++
	p.out = append(p.out, ':')
	return nil
}

func (p *jsonParser) literal() error {
	end := p.at
	for end < len(p.text) && (isWordByte(p.text[end]) || strings.IndexByte("+-.", p.text[end]) >= 0) {
		end++
	}
	text := p.text[p.at:end]
	switch text {
	case "True", "False":
		text, p.repaired = strings.ToLower(text), true
	case "None":
		text, p.repaired = "null", true
	}
	if !json.Valid([]byte(text)) {
		err := p.unexpected()
		if p.at = end; end == len(p.text) {
			return errCut
		}
		return err
	}
	p.at, p.out = end, append(p.out, text...)
	return nil
}

func (p *jsonParser) string() error {
	delimiter := p.text[p.at : p.at+1]
	if triple := prefix(p.text[p.at:], `"""`, "'''"); triple != "" {
		delimiter = triple
	}
	p.repaired = p.repaired || delimiter != `"`
	p.at += len(delimiter)
	p.out = append(p.out, '"')
	for p.at < len(p.text) {
		switch c := p.text[p.at]; {
		case c == delimiter[0] && strings.HasPrefix(p.text[p.at:], delimiter):
			p.at += len(delimiter)
			p.out = append(p.out, '"')
			return nil
		case c == '\\':
			p.escape()
			continue
		case c == '"':
			p.out = append(p.out, `\"`...)
		case c < ' ':
			escaped := quote(string(rune(c)))
			p.out, p.repaired = append(p.out, escaped[1:len(escaped)-1]...), true
		default:
			p.out = append(p.out, c)
		}
		p.at++
	}
	return errCut
}

// gemmaQuote stands on both sides of Gemma 4's strings, which have no escapes.
const gemmaQuote = `<|"|>`

func (p *jsonParser) gemmaString() error {
	text, _, closed := strings.Cut(p.text[p.at+len(gemmaQuote):], gemmaQuote)
	if !closed {
		p.at = len(p.text)
		return errCut
	}
	p.at, p.out = p.at+len(text)+2*len(gemmaQuote), append(p.out, quote(text)...)
	return nil
}

// escape copies an escape. One that JSON lacks, such as \d, keeps its backslash.
func (p *jsonParser) escape() {
	rest, n := p.text[p.at+1:], 0
	if rest != "" && strings.IndexByte(`"\/bfnrt`, rest[0]) >= 0 {
		n = 2
	} else if len(rest) >= 5 && rest[0] == 'u' {
		if _, err := strconv.ParseUint(rest[1:5], 16, 16); err == nil {
			n = 6
		}
	}
	switch {
	case n > 0:
		p.out, p.at = append(p.out, p.text[p.at:p.at+n]...), p.at+n
	case strings.HasPrefix(rest, "'"):
		p.out, p.at, p.repaired = append(p.out, '\''), p.at+2, true
	default:
		p.out, p.at, p.repaired = append(p.out, `\\`...), p.at+1, true
	}
}

// quote returns text as a JSON string, with <, > and & as they are.
func quote(text string) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(strings.ToValidUTF8(text, string(utf8.RuneError))) // a string always encodes
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
