package clip

import "slices"

// maxNotes keeps a reply or a step of many faults from filling the next prompt.
const maxNotes = 8

// Notes appends to notes each of more that it lacks, until there are eight.
func Notes(notes []string, more ...string) []string {
	for _, note := range more {
		if len(notes) < maxNotes && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}
