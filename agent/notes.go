package agent

import (
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
)

// maxToolNotes is more than a step shows, since some may be withdrawn or printed.
const maxToolNotes = 64

// A toolNote is one of a [ToolResult]'s Notes, kept until its step has ended.
type toolNote struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject,omitempty"`
	Text    string `json:"text"`
}

// keepNotes puts the notes of a result in the place of earlier ones on its subject.
func (p *progress) keepNotes(tool string, result ToolResult) {
	if result.Subject != "" {
		p.ToolNotes = slices.DeleteFunc(slices.Clone(p.ToolNotes), func(n toolNote) bool { return n.Subject == result.Subject })
	}
	for _, text := range result.Notes {
		note := toolNote{tool, result.Subject, clip.Line(text, maxUseBytes)}
		if len(p.ToolNotes) < maxToolNotes && !slices.Contains(p.ToolNotes, note) {
			p.ToolNotes = append(p.ToolNotes, note)
		}
	}
}

// spacing is what differs between a text, its repr and its form on one line.
var spacing = strings.NewReplacer(`\n`, "", `\t`, "", `\`, "", "\n", "", "\t", "", " ", "")

// unreadNotes words the tools' notes that output does not hold already.
func (p *progress) unreadNotes(output string) (notes []string) {
	if len(p.ToolNotes) == 0 {
		return nil
	}
	output = spacing.Replace(output)
	for _, note := range p.ToolNotes {
		if !strings.Contains(output, spacing.Replace(note.Text)) {
			notes = clip.Notes(notes, clip.Line(note.Tool+": "+note.Text, maxUseBytes))
		}
	}
	return notes
}
