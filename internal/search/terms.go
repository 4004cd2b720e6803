package search

import (
	"iter"
	"unicode"
	"unicode/utf8"
)

// maxWord is the length in bytes past which a word is taken for data, such as
// a hash or base64, and dropped.
const maxWord = 80

// Terms returns the search terms of text, in order. An identifier gives its
// parts and then itself, so that parseHTTPDate and parse_http_date match each
// other best and "parsing dates" still matches both. Terms are in lower case
// and stemmed; single characters and the commonest English words are dropped.
func Terms(text string) []string {
	var terms []string
	eachTerm(text, func(term []byte) { terms = append(terms, string(term)) })
	return terms
}

// Words yields each run of letters, digits and underscores in text, with its
// offset. In a script written without spaces, each character is a word.
func Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); {
			end, next := wordAt(text, i)
			if end > i && !yield(i, text[i:end]) {
				return
			}
			i = next
		}
	}
}

// wordAt returns the end of the word at i, and where to look for the next.
func wordAt(text string, i int) (end, next int) {
	for end = i; end < len(text); {
		if c := text[end]; c < utf8.RuneSelf {
			if !isLower(c) && !isUpper(c) && !isDigit(c) && c != '_' {
				return end, end + 1
			}
			end++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[end:])
		switch {
		case !unicode.IsLetter(r) && !unicode.IsMark(r):
			return end, end + size
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			if end == i {
				end += size
			}
			return end, end
		}
		end += size
	}
	return end, end
}

// eachTerm calls f with each term of text. The slice is reused.
func eachTerm(text string, f func([]byte)) {
	var partBuf, wholeBuf [2 * maxWord]byte
	for _, word := range Words(text) {
		if len(word) < 2 || len(word) > maxWord {
			continue
		}
		whole, parts := wholeBuf[:0], 0
		for word != "" {
			var part string
			if part, word = cutPart(word); part == "" {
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

func appendLower(dst []byte, s string) []byte {
	for _, r := range s {
		switch {
		case r >= utf8.RuneSelf:
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		case isUpper(byte(r)):
			dst = append(dst, byte(r)+'a'-'A')
		default:
			dst = append(dst, byte(r))
		}
	}
	return dst
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
