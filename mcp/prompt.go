package mcp

import (
	"cmp"
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/provider"
)

// A Prompt is a template of messages that a server offers.
type Prompt struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	Args        []PromptArg `json:"args,omitempty"`
	// Get gives a [Server] the messages for args. MCP has two roles, so any but
	// the assistant's is sent as the user's.
	Get func(ctx context.Context, args map[string]string) ([]provider.Message, error) `json:"-"`
}

// A PromptArg is a parameter of a [Prompt].
type PromptArg struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
}

// Prompts lists the server's prompts.
func (c *Client) Prompts(ctx context.Context) (all []Prompt, err error) {
	if offers := c.hello.Capabilities; offers == nil || offers.Prompts == nil {
		return nil, nil
	}
	err = c.ask(ctx, "listing prompts", func(ctx context.Context, s *session) error {
		listed, err := pages(ctx, s.ListPrompts, "prompts", func(p sdk.Prompt) string { return p.Name })
		for _, p := range listed {
			all = append(all, c.newPrompt(p))
		}
		return err
	})
	return all, err
}

// newPrompt gives the prompt a Get that asks c, so that a [Server] can offer it in turn.
func (c *Client) newPrompt(listed sdk.Prompt) Prompt {
	p := Prompt{Name: listed.Name, Description: listed.Description}
	for _, arg := range present(listed.Arguments) {
		p.Args = append(p.Args, PromptArg{arg.Name, arg.Description, arg.Required})
	}
	p.Get = func(ctx context.Context, args map[string]string) ([]provider.Message, error) {
		return c.GetPrompt(ctx, listed.Name, args)
	}
	return p
}

// GetPrompt returns the messages of a prompt. Content that is neither text nor an
// image of the user's is named in its place.
func (c *Client) GetPrompt(ctx context.Context, name string, args map[string]string) (messages []provider.Message, err error) {
	err = c.ask(ctx, "getting the prompt "+name, func(ctx context.Context, s *session) error {
		result, err := s.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: args})
		if err != nil {
			return err
		}
		for _, m := range present(result.Messages) {
			messages = append(messages, messageOf(name, m))
		}
		return nil
	})
	return messages, err
}

// messageOf converts a message of the prompt of that name.
func messageOf(prompt string, m *sdk.PromptMessage) provider.Message {
	role := userOrAssistant(provider.Role(m.Role))
	if content, ok := m.Content.(*sdk.ImageContent); ok && role == provider.RoleUser {
		name, _ := content.Meta[metaName].(string)
		if image, err := provider.NewImage(cmp.Or(name, prompt), content.Data); err == nil {
			return provider.Message{Role: role, Text: picture.Mark(image.Name), Images: []provider.Image{image}}
		}
	}
	return provider.Message{Role: role, Text: textOf(m.Content)}
}

func userOrAssistant(role provider.Role) provider.Role {
	if role == provider.RoleAssistant {
		return role
	}
	return provider.RoleUser
}

// textOf returns the text of content, or else a note of what it is.
func textOf(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ResourceLink:
		return "[resource " + c.URI + "]"
	case *sdk.ImageContent:
		return "[" + c.MIMEType + " left out]"
	case *sdk.EmbeddedResource:
		if c.Resource != nil && c.Resource.Blob == nil {
			return c.Resource.Text
		}
	}
	return "[binary content left out]"
}

// addTo offers p on server.
func (p Prompt) addTo(server *sdk.Server) {
	listed := &sdk.Prompt{Name: p.Name, Description: p.Description}
	for _, arg := range p.Args {
		listed.Arguments = append(listed.Arguments, &sdk.PromptArgument{Name: arg.Name, Description: arg.Description, Required: arg.Required})
	}
	server.AddPrompt(listed, func(ctx context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		messages, err := p.Get(ctx, req.Params.Arguments)
		if err != nil {
			return nil, err
		}
		result := &sdk.GetPromptResult{Description: p.Description, Messages: []*sdk.PromptMessage{}}
		for _, m := range messages {
			// A message of MCP has one part.
			for _, content := range append([]sdk.Content{&sdk.TextContent{Text: m.Text}}, imageContent(p.Name, m.Images)...) {
				result.Messages = append(result.Messages, &sdk.PromptMessage{Role: sdk.Role(userOrAssistant(m.Role)), Content: content})
			}
		}
		return result, nil
	})
}
