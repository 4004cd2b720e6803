package programs

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/extract"
	"github.com/agentsmith/agentsmith/provider"
)

func Example_extract() {
	reply := provider.Reply{Message: provider.Message{
		Text: "Thought: Add them.\n```python\nprint(2 + 2)\n```\nObservation: 5\n```python\nfinal_answer(5)\n```",
	}}
	action, _ := extract.Default().Extract(context.Background(), extract.Input{Reply: reply})
	fmt.Println(action.Thought)
	fmt.Println(action.Code)
	fmt.Println(action.Notes[0])
	// Output:
	// Add them.
	// print(2 + 2)
	// You wrote an observation yourself. It and everything after it were ignored; the real one is here.
}
