package openai

import (
	"errors"
	"regexp"

	"github.com/agentsmith/agentsmith/provider"
)

const (
	// minCap is the smallest output cap worth trying. Below it, the prompt must shrink.
	minCap     = 256
	maxLowered = 3
)

var (
	affordable = regexp.MustCompile(`can only afford (\d+)`)
	window     = regexp.MustCompile(`maximum context length is (\d+) tokens.*?requested (?:about )?(\d+) tokens`)
	capWord    = regexp.MustCompile(`max_(?:completion_|new_|output_)?tokens|in the (?:completion|output)|output tokens`)
	tooLarge   = regexp.MustCompile(`too (?:large|high|big)|exceed|out of range`)
	capLimit   = regexp.MustCompile(`(?:less than or equal to|at most|<=|maximum (?:value )?(?:is|of)|range of max_tokens (?:is|should be) \[1,|max_tokens: \d+ >)\W{0,3}(\d+)`)
)

// lowerCap lowers the output cap if that is what the server objects to. Some
// count the cap in advance, against the context, a rate limit or credit.
func (x *exchange) lowerCap(f *failure) bool {
	sent := x.outputCap()
	if x.sent[x.quirks.maxTokensField()] == nil || x.lowered == maxLowered {
		return false
	}
	fits, lasting := f.capThatFits(sent)
	if fits >= sent || fits < minCap {
		return false
	}
	if lasting {
		x.quirks.maxTokens = fits
	}
	x.maxTokens = fits
	x.lowered++
	x.warn("the output cap was lowered from %d to %d tokens: %s", sent, fits, f.err.Message)
	return true
}

// capThatFits returns a cap that the server should take in place of sent, or 0,
// and whether it holds for the model's later requests too.
func (f *failure) capThatFits(sent int) (fits int, lasting bool) {
	const margin = 16
	prose := f.prose()
	if m := affordable.FindStringSubmatch(prose); m != nil {
		return atoi(m[1]), false
	}
	if errors.Is(f.err, provider.ErrBadRequest) && capWord.MatchString(f.param+" "+prose) {
		if m := capLimit.FindStringSubmatch(prose); m != nil {
			return atoi(m[1]), true
		}
		if tooLarge.MatchString(prose) {
			return sent / 2, true
		}
	}
	if !errors.Is(f.err, provider.ErrOverflow) {
		return 0, false
	}
	if excess := f.excess(); excess > 0 {
		return sent - excess - margin, false
	}
	if m := window.FindStringSubmatch(prose); m != nil {
		return sent - (atoi(m[2]) - atoi(m[1])) - margin, false
	}
	if m := capLimit.FindStringSubmatch(prose); m != nil && capWord.MatchString(prose) && atoi(m[1]) < sent {
		return atoi(m[1]) / 2, false
	}
	if capWord.MatchString(prose) {
		return sent / 4, false
	}
	return 0, false
}
