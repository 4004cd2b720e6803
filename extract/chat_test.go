package extract_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

func ExampleProse() {
	reply := provider.Reply{Message: provider.Message{Text: "<think>There are two.</think>Which order do you mean?"}}
	action, _ := extract.Prose().Extract(context.Background(), extract.Input{Reply: reply})
	fmt.Println(string(action.Answer))
	// Output: "Which order do you mean?"
}

// Were one of them taken for talk, the user would read a call that was never made.
func TestRealActionsAreStillActionsInAChat(t *testing.T) {
	for _, s := range corpus(t) {
		in := input(s.Reply, provider.FinishStop)
		want := run(t, extract.Default(), in)
		in.Chat = true
		unmarked := want.Code == strings.TrimSpace(s.Reply) // which is talk unless it calls a tool
		if got := run(t, extract.Default(), in); !want.Empty() && got.Empty() && !unmarked {
			t.Errorf("%s: %q", s.ID, s.Reply)
		}
	}
}
