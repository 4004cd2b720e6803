package search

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

// endsIn reports whether w is suffix after at least keep other bytes.
func endsIn(w []byte, suffix string, keep int) bool {
	n := len(w) - len(suffix)
	return n >= keep && w[len(w)-1] == suffix[len(suffix)-1] && string(w[n:]) == suffix
}

// undouble turns the "mapp" of "mapping" into "map".
func undouble(w []byte) []byte {
	if n := len(w); n > 3 && w[n-1] == w[n-2] {
		switch w[n-1] {
		case 'b', 'g', 'm', 'n', 'p', 'r', 't':
			return w[:n-1]
		}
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
