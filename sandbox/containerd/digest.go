package containerd

import "context"

// digest returns that of the manifest of an image that is present.
func (c *Client) digest(ctx context.Context, image string) (string, error) {
	name, err := fullName(image)
	if err != nil {
		return "", err
	}
	record, err := c.daemon.ImageService().Get(c.scope(ctx), name)
	return record.Target.Digest.String(), err
}
