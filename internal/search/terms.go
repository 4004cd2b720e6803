package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxWord is the length in bytes past which a word is taken for data, such as
// a hash or base64, and dropped.
const maxWord = 80

// WholeTerm returns the term for an identifier as a whole, or 0 if it has none.
func WholeTerm(word string) (whole Term) {
	eachTerm(word, func(term []byte) { whole = Hash(term) })
	return whole
}

// Parts returns the terms for the parts of an identifier.
func Parts(word string) (parts []Term) {
	eachTerm(word, func(term []byte) { parts = append(parts, Hash(term)) })
	return parts[:max(len(parts)-1, min(len(parts), 1))] // the last of several is the whole
}

// Words yields each run of letters, digits and underscores in text. In a script
// written without spaces, each character is a word.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i, r := range text {
			if r < utf8.RuneSelf && (isLower(byte(r)) || isUpper(byte(r)) || '0' <= r && r <= '9' || r == '_') {
				continue
			}
			letter := r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsMark(r))
			if letter && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
				continue
			}
			_, size := utf8.DecodeRuneInString(text[i:])
			if start < i && !yield(text[start:i]) || letter && !yield(text[i:i+size]) {
				return
			}
			start = i + size
		}
		if start < len(text) {
			yield(text[start:])
		}
	}
}

// eachTerm calls f with each search term of text, in a slice that it reuses. An
// identifier gives its parts and then itself, so that parseHTTPDate and
// parse_http_date match each other best and "parsing dates" still matches both.
// Terms are in lower case and stemmed; single characters and the commonest English
// words are dropped.
func eachTerm(text string, f func([]byte)) {
	var partBuf, wholeBuf [2 * maxWord]byte
	for word := range Words(text) {
		if len(word) < 2 || len(word) > maxWord {
			continue
		}
		whole, parts := wholeBuf[:0], 0
		for word != "" {
			part, rest := cutPart(word)
			word = rest
			if part == "" {
				continue
			}
			term := appendLower(partBuf[:0], part)
			whole = append(whole, term...)
			parts++
			if len(term) > 1 && !isStopWord(term) {
				f(stem(term))
			}
		}
		if parts > 1 {
			f(stem(whole))
		}
	}
}

// cutPart cuts an identifier at its first underscore or change of case.
func cutPart(word string) (part, rest string) {
	for i := range len(word) {
		switch c := word[i]; {
		case c == '_':
			return word[:i], word[i+1:]
		case i > 0 && isUpper(c) && (!isUpper(word[i-1]) || i+2 < len(word) && isLower(word[i+1])):
			return word[:i], word[i:]
		}
	}
	return word, ""
}

// appendLower appends s in lower case. Unlike [strings.ToLower] it does not allocate.
func appendLower(dst []byte, s string) []byte {
	for _, r := range s {
		dst = utf8.AppendRune(dst, unicode.ToLower(r))
	}
	return dst
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// stem strips English endings in place, so that "serializes", "serializer"
// and "serialization" meet. It is cruder than Porter's stemmer and much
// cheaper, which matters when every word of a repository passes through it.
func stem(w []byte) []byte {
	if len(w) < 4 {
		return w
	}
	switch {
	case endsIn(w, "ies", 2):
		w = append(w[:len(w)-3], 'y')
	case endsIn(w, "s", 3) && !endsIn(w, "ss", 0) && !endsIn(w, "us", 0) && !endsIn(w, "is", 0):
		w = w[:len(w)-1]
	}
	switch {
	case endsIn(w, "ification", 3):
		w = append(w[:len(w)-7], 'y')
	case endsIn(w, "ization", 3):
		w = w[:len(w)-5]
	case endsIn(w, "tion", 3), endsIn(w, "sion", 4):
		w = w[:len(w)-3]
	case endsIn(w, "ied", 2), endsIn(w, "ier", 3):
		w = append(w[:len(w)-3], 'y')
	case endsIn(w, "ing", 3) && !endsIn(w, "string", 0):
		w = undouble(w[:len(w)-3])
	case endsIn(w, "ed", 3):
		w = undouble(w[:len(w)-2])
	case endsIn(w, "ly", 5):
		w = w[:len(w)-2]
	}
	switch {
	case endsIn(w, "er", 4), endsIn(w, "tor", 4):
		w = undouble(w[:len(w)-2])
	case endsIn(w, "e", 3):
		w = w[:len(w)-1]
	}
	return w
}

// endsIn reports whether w is suffix after a stem of at least minStem bytes.
func endsIn(w []byte, suffix string, minStem int) bool {
	n := len(w) - len(suffix)
	return n >= minStem && w[len(w)-1] == suffix[len(suffix)-1] && string(w[n:]) == suffix
}

// undouble turns the "mapp" of "mapping" into "map".
func undouble(w []byte) []byte {
	if n := len(w); n > 3 && w[n-1] == w[n-2] && strings.IndexByte("bgmnprt", w[n-1]) >= 0 {
		return w[:n-1]
	}
	return w
}

func isStopWord(w []byte) bool {
	switch string(w) {
	case "about", "also", "am", "an", "and", "are", "as", "at", "be", "because", "been", "being", "but", "by",
		"can", "could", "did", "do", "does", "doesn", "don", "for", "from", "had", "has", "have", "here", "how",
		"however", "if", "in", "into", "is", "isn", "it", "its", "just", "like", "me", "my", "no", "not", "of", "on",
		"or", "our", "should", "so", "some", "such", "than", "that", "the", "their", "them", "then", "there",
		"these", "they", "this", "those", "to", "us", "very", "was", "we", "were", "what", "when", "which",
		"why", "will", "with", "would", "you", "your":
		return true
	}
	return false
}
