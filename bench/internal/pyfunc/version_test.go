package pyfunc

import (
	"testing"

	"github.com/agentsmith/agentsmith/internal/records"
)

func TestTheVersionFollowsThePromptsAndTheGrader(t *testing.T) {
	prompts := records.Hash([]string{instructions, example, untestedExample, reminder, untestedReminder, toolHelp})
	if want := "3bc5240903c2da33"; prompts != want {
		t.Errorf("the prompts now hash to %s: give the suite a new version, and note the hash here", prompts)
	}
	if grader, want := records.Hash(sources()), "0300c9db560b7510"; grader != want {
		t.Errorf("the grader now hashes to %s: note that here, and if a verdict can change, raise the number after the version's +", grader)
	}
}
