package repo

import (
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
)

// maxWhole bounds the text that a tool returns to code. Escaped as JSON it can be six
// times as long, and still fits in one frame of the sandbox's protocol. The helper has the
// same bound.
const maxWhole = 4 << 20

const wholeIsCut = "[The rest is cut: a tool returns at most 4 MiB.]"

// abridged returns the result of a tool of which the model reads short, and its code gets whole.
func abridged(short, whole string) agent.Report {
	if len(whole) > maxWhole {
		whole = string(clip.WholeRunes([]byte(whole[:maxWhole]))) + "\n" + wholeIsCut
	}
	return agent.Report{Text: short, Whole: strings.ToValidUTF8(whole, "\uFFFD")}
}
