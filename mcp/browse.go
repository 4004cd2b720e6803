package mcp

import (
	"context"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/provider"
)

// browseTools returns the tools of [Config.Browse]. A list that cannot be read
// counts as empty: it need not cost the server's other tools.
func (c *Client) browseTools(ctx context.Context) (tools []agent.Tool) {
	if resources, _ := c.Resources(ctx); len(resources) > 0 {
		tools = append(tools,
			agent.NewTool("list_resources", "List the documents that read_resource can read. Fill in the {braces} of a URI.",
				func(ctx context.Context, _ struct{}) ([]Resource, error) { return c.Resources(ctx) }),
			agent.NewTool("read_resource", "Return the text of a document, or if it is binary a list of parts, each with a blob in base64. An image is shown to you.", c.readTool))
	}
	if prompts, _ := c.Prompts(ctx); len(prompts) > 0 {
		tools = append(tools,
			agent.NewTool("list_prompts", "List the prompts that get_prompt can fill in.",
				func(ctx context.Context, _ struct{}) ([]Prompt, error) { return c.Prompts(ctx) }),
			agent.NewTool("get_prompt", "Return the text of a prompt.", c.promptTool))
	}
	for i, tool := range tools {
		tools[i] = agent.Parallel(agent.ReadOnly(tool))
	}
	return tools
}

func (c *Client) readTool(ctx context.Context, in struct {
	URI string `json:"uri"`
}) (any, error) {
	contents, err := c.ReadResource(ctx, in.URI)
	var texts []string
	var images []provider.Image
	for _, part := range contents {
		switch {
		case isImage(part.Blob):
			part.Text, images = picture.Mark(part.URI), append(images, provider.Image{Name: part.URI, Data: part.Blob})
		case part.Blob != nil:
			return contents, err
		}
		texts = append(texts, part.Text)
	}
	return agent.Report{Text: strings.Join(texts, "\n"), Images: images}, err
}

func (c *Client) promptTool(ctx context.Context, in struct {
	Name string            `json:"name"`
	Args map[string]string `json:"args,omitempty"`
}) (agent.Report, error) {
	messages, err := c.GetPrompt(ctx, in.Name, in.Args)
	var texts []string
	var images []provider.Image
	for _, m := range messages {
		texts, images = append(texts, m.Text), append(images, m.Images...)
	}
	return agent.Report{Text: strings.Join(texts, "\n\n"), Images: images}, err
}
