package provider

import "encoding/json"

// A Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one turn of a conversation.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Images follow the text of a user's or a tool's message.
	Images []Image `json:"images,omitempty"`
	// Reasoning is what the model thought before it wrote Text.
	Reasoning string `json:"reasoning,omitempty"`
	// Calls are an assistant's native tool calls.
	Calls []Call `json:"calls,omitempty"`
	// CallID names the call that a [RoleTool] message answers.
	CallID string `json:"call_id,omitempty"`
	// State belongs to the provider that wrote the message, which needs it
	// back unchanged: thought signatures, for one. Others ignore it.
	State json.RawMessage `json:"state,omitempty"`
}

// A Call is a model's request to use a tool.
type Call struct {
	// ID is set on native calls and empty on calls found in text.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Args is always valid JSON, and normally an object. Arguments that the
	// model wrote as broken JSON are kept as a JSON string.
	Args json.RawMessage `json:"args,omitempty"`
}

// A ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Schema is the JSON Schema of the object that holds the arguments.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Params lists the schema's properties in positional order.
	Params []string `json:"params,omitempty"`
	// Returns is the JSON Schema of the result, if it is known.
	Returns json.RawMessage `json:"returns,omitempty"`

	// The rest is for the agent that offers the tool, and is no part of a request.

	// ReadOnly reports that a call changes nothing.
	ReadOnly bool `json:"-"`
	// Parallel reports that a call may overlap others, of this tool and of any other
	// that is Parallel.
	Parallel bool `json:"-"`
	// Instructions go into the system prompt, once for all the tools that share them.
	Instructions string `json:"-"`
}
