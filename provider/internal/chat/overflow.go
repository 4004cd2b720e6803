package chat

import "regexp"

// overflow holds the ways in which servers say that a prompt is too long.
var overflow = regexp.MustCompile(`context[ _](?:length|size|window|limit)|maximum context|exceed_context|` +
	`(?:prompt|input|request|messages?|conversation) (?:is |was |are )?too (?:long|large)|too many (?:input )?tokens|` +
	`reduce the length|input token count|maximum (?:prompt|input|sequence|model) length|max_new_tokens. must be|` +
	`prompt tokens limit exceeded|exceeds? the (?:maximum number of tokens|token limit)|max_model_len|input length|` +
	`request_too_large|tokens_limit_reached`)

// SaysOverflow reports whether an error's text, in lower case, says that the
// prompt is too long.
func SaysOverflow(text string) bool { return overflow.MatchString(text) }
