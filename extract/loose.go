package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

const (
	maxDepth = 100
	// gemmaQuote stands on both sides of Gemma 4's strings, which have no escapes.
	gemmaQuote = `<|"|>`
)

var (
	errCut = errors.New("it stops in the middle of a value")

	quotationMarks = []string{`"""`, "'''", `"`, "'", gemmaQuote}
	pythonLiterals = map[string]string{"True": "true", "False": "false", "None": "null"}
)

// A value is JSON that was read from a reply, or is being read.
type value struct {
	raw      json.RawMessage // what has been read, as valid JSON
	rest     string          // the text after it, or from where reading failed
	end      int             // where rest starts
	repaired bool
	open     bool // the text ended, and its last bracket was assumed
	err      error
}

// parseJSON reads the value at at. Valid JSON keeps its meaning exactly. Beyond
// that it takes what models write by mistake: Python's literals and quotes, bare
// keys, trailing commas, comments, and raw line breaks and unknown escapes in
// strings. It assumes missing brackets only where no value can have been cut.
func parseJSON(text string, at int) value {
	v := value{rest: text[at:]}
	v.err = v.read(0)
	v.end = len(text) - len(v.rest)
	return v
}

// whole reports whether v was read to its end, and only white space follows.
func (v value) whole() bool { return v.err == nil && !v.open && isBlank(v.rest) }

// accept reads n bytes, which stand for the given JSON.
func (v *value) accept(n int, as string) { v.rest, v.raw = v.rest[n:], append(v.raw, as...) }

// repair is like accept, for bytes that are not valid JSON.
func (v *value) repair(n int, as string) {
	v.accept(n, as)
	v.repaired = true
}

// next skips white space and comments, and returns the one of markers that follows, or "".
func (v *value) next(markers ...string) string {
	for v.rest != "" {
		switch c := v.rest[0]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			v.rest = v.rest[1:]
		case c == '#' || strings.HasPrefix(v.rest, "//"):
			v.repair(lineEnd(v.rest, 0), "")
		default:
			return prefix(v.rest, markers...)
		}
	}
	return ""
}

// unexpected returns the error for reading that cannot go on.
func (v *value) unexpected() error {
	if v.rest == "" {
		return errCut
	}
	return syntaxError(head(v.rest, 20))
}

// A syntaxError holds the text at which JSON went wrong. Most are never shown, so it is worded late.
type syntaxError string

func (e syntaxError) Error() string { return fmt.Sprintf("its JSON is not valid at %q", string(e)) }

func (v *value) read(depth int) error {
	switch opener := v.next("{", "["); {
	case depth > maxDepth:
		return errors.New("it is nested too deeply")
	case opener == "{":
		return v.readItems("}", depth)
	case opener == "[":
		return v.readItems("]", depth)
	case starts(v.rest, quotationMarks...):
		return v.readString()
	}
	n := 0
	for n < len(v.rest) && (isWordByte(v.rest[n]) || strings.IndexByte("+-.", v.rest[n]) >= 0) {
		n++
	}
	switch literal := v.rest[:n]; {
	case pythonLiterals[literal] != "":
		v.repair(n, pythonLiterals[literal])
	case json.Valid([]byte(literal)):
		v.accept(n, literal)
	default:
		err := v.unexpected()
		v.accept(n, "")
		if v.rest == "" { // as in "tru"
			return errCut
		}
		return err
	}
	return nil
}

// readItems reads an object or an array, from its opening bracket.
func (v *value) readItems(closer string, depth int) error {
	v.accept(1, v.rest[:1])
	for comma := ""; v.next(closer) == ""; comma = "," {
		v.accept(0, comma)
		if closer == "}" {
			if err := v.readKey(); err != nil {
				return err
			}
		}
		if err := v.read(depth + 1); err != nil {
			return err
		}
		after, last := v.rest, v.raw[len(v.raw)-1]
		switch next := v.next(",", closer, "</", "<|", "```"); {
		case next == ",":
			v.accept(1, "")
			v.repaired = v.next(closer) != "" || v.repaired
		case next == closer:
		// Markup shows that the model took the value for finished. The end of the
		// text does so only after a bracket: a number or a list of items may be cut.
		case next != "", v.rest == "" && depth == 0 && (last == '}' || last == ']'):
			v.open, v.rest = v.rest == "", after
			v.repair(0, closer)
			return nil
		default:
			return v.unexpected()
		}
	}
	v.accept(1, closer)
	return nil
}

func (v *value) readKey() error {
	if bare := word(v.rest); bare != "" {
		v.repair(len(bare), string(quote(bare)))
	} else if err := v.readString(); err != nil {
		return err
	}
	if v.next(":") == "" {
		return v.unexpected()
	}
	v.accept(1, ":")
	return nil
}

func (v *value) readString() error {
	mark := prefix(v.rest, quotationMarks...)
	switch mark {
	case "":
		return v.unexpected()
	case gemmaQuote:
		text, rest, closed := strings.Cut(v.rest[len(mark):], mark)
		v.rest, v.raw = rest, append(v.raw, quote(text)...)
		if !closed {
			return errCut
		}
		return nil
	}
	v.accept(len(mark), `"`)
	v.repaired = v.repaired || mark != `"`
	for v.rest != "" {
		switch c, escape := v.rest[0], head(v.rest, 2); {
		case c == mark[0] && strings.HasPrefix(v.rest, mark):
			v.accept(len(mark), `"`)
			return nil
		case c == '"':
			v.accept(1, `\"`)
		case c < ' ':
			v.repair(1, strings.Trim(string(quote(v.rest[:1])), `"`))
		case c != '\\':
			v.accept(1, v.rest[:1])
		case escape == `\'`:
			v.repair(2, "'")
		case strings.ContainsAny(escape[1:], `"\/bfnrt`), escape == `\u` && len(v.rest) >= 6 && strings.Trim(v.rest[2:6], "0123456789abcdefABCDEF") == "":
			v.accept(2, escape)
		default: // an escape that JSON lacks, such as \d, keeps its backslash
			v.repair(1, `\\`)
		}
	}
	return errCut
}

// quote returns text as a JSON string, with <, > and & as they are.
func quote(text string) json.RawMessage {
	raw, _ := textfile.Marshal(strings.ToValidUTF8(text, "\uFFFD")) // a string always encodes
	return raw
}
