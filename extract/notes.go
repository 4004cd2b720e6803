package extract

// What the model is told.
const (
	noteInvented     = "You wrote an observation yourself. It and everything after it were ignored; the real one is here."
	noteCut          = "Your reply reached the output limit before its action was complete, so that action was not run. Write less, or split the work into steps."
	noteCutEmpty     = "Your reply reached the output limit before it held an action. Think more briefly."
	noteTooLong      = "Your reply was longer than the limit of %d MiB, so nothing in it was run."
	noteTooMany      = "Your reply held more than the limit of %d calls and blocks, so nothing in it was run. Make a few calls, and read their results."
	noteWithheld     = "The provider withheld the rest of your reply, so its unfinished action was not run."
	noteReasoning    = "Your reply held only reasoning, and nothing in reasoning is run. End it, then write the action."
	noteMixed        = "Your reply held actions in several formats, and only one kind was run."
	noteJoined       = "Your %d code blocks were taken together, in order."
	noteFirstOnly    = "Only the first of your %d blocks was used."
	noteUntagged     = "A block without a language was taken as %s."
	noteUnclosed     = "Your code block was not closed properly; it was taken to end where the code does."
	noteOpenString   = "Your reply ended inside a string, so its code was not run. Write it again, whole."
	noteEarlier      = "The blocks before it were taken."
	noteClosedString = "You did not close the string in %s; it was taken to end before %q."
	noteGlued        = "The call at the end of your sentence was taken as your action. Put an action on lines of its own."
	noteInTag        = "The Python in your tool call was taken as code. Write code in a code block."
	noteCommand      = "Your shell block was passed to %s."
	noteSameLine     = "Put the opening and the closing fence on lines of their own."
	notePrompts      = "The >>> prompts and the output lines were removed from your code."
	noteBare         = "Your text was taken as code although it was not in a code block."
	noteShell        = "A shell block is not run. Write Python."
	noteRepaired     = "Your call was not valid JSON and was repaired."
	noteBadJSON      = "A tool call could not be read, so it and any after it were not run: %v."
	noteTags         = "A tag of your tool call was missing and was assumed."
	noteName         = "The tool name %q was read as %q."
	noteByOrder      = "The arguments of %s had no names and were matched to its parameters in order."
	noteShape        = "Your JSON was taken as a call of %s. Write a call as {\"name\": ..., \"arguments\": {...}}."
	notePythonTool   = "There is no tool %s; its argument was taken as your code. Write code in a code block."
	noteInline       = "JSON inside a sentence was taken as a tool call."
	noteFinal        = "The text after \"Final Answer:\" was passed to final_answer."
)

// maxNotes keeps a reply of many faults from filling the next prompt.
const maxNotes = 8

// unique returns the first few notes, without repeats.
func unique(notes []string) (out []string) {
	seen := map[string]bool{}
	for _, note := range notes {
		if !seen[note] && len(out) < maxNotes {
			seen[note], out = true, append(out, note)
		}
	}
	return out
}
