package wire_test

import (
	"encoding/json"
	"fmt"

	"github.com/agentsmith/agentsmith/provider/internal/wire"
)

func Example() {
	var m wire.Message
	err := json.Unmarshal([]byte(`{
		"content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Looking."}],
		"tool_calls": [{"function": {"name": "f", "arguments": {"x": 1}}}]}`), &m)
	text, reasoning := m.Parts()
	fmt.Println(reasoning, text, string(m.Calls[0].Function.Arguments), err)
	// Output: Hm. Looking. {"x": 1} <nil>
}
