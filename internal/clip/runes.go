package clip

import "unicode/utf8"

// WholeRunes returns data without a last character that is incomplete. Bytes that
// are not UTF-8 at all stay.
func WholeRunes(data []byte) []byte {
	for i := max(len(data)-utf8.UTFMax+1, 0); i < len(data); i++ {
		if !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
}
