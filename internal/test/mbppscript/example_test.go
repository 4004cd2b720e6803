package mbppscript_test

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/internal/test/mbppscript"
	"github.com/agentsmith/agentsmith/provider"
)

func Example() {
	tasks := []mbppscript.Task{{Prompt: "Return one.", Code: "def one(): return 1", Tests: []string{"assert one() == 1"}}}
	reply, _ := mbppscript.Model(tasks, mbppscript.Python).Complete(context.Background(), provider.Request{
		Messages: []provider.Message{{Role: provider.RoleUser, Text: "Return one.\nassert one() == 1"}, {Role: provider.RoleAssistant}},
	})
	fmt.Println(reply.Message.Text)
	// Output:
	// Thought: It is done.
	// ```python
	// final_answer(source)
	// ```
}
