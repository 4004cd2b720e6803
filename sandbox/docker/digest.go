package docker

import (
	"context"
	"strings"
)

// digest returns the id of an image that is present.
func (c *Client) digest(ctx context.Context, image string) (string, error) {
	var id strings.Builder
	err := c.run(ctx, nil, &id, "image", "inspect", "--format", "{{.Id}}", "--", image)
	return strings.TrimSpace(id.String()), err
}
