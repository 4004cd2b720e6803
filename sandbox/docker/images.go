package docker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
)

// Pull downloads an image with the docker command's credentials. It calls
// progress, unless that is nil, for each layer. At a registry's rate limit it
// pauses and goes on, for as long as ctx lasts.
func (c *Client) Pull(ctx context.Context, image string, progress func(sandbox.Progress)) error {
	return c.opener.RetryPull(ctx, image, progress, func() error { return c.pull(ctx, image, progress) })
}

// rateLimited matches the engines' words for status 429, and not an image's name.
var rateLimited = regexp.MustCompile(`(?i)(?:^|\s)(?:toomanyrequests(?::|$)|too many requests|(?:HTTP|status ?(?:code)?|registry):? 429\b)`)

// pull is one try.
func (c *Client) pull(ctx context.Context, image string, progress func(sandbox.Progress)) error {
	r, w := io.Pipe()
	go func() { w.CloseWithError(c.run(ctx, nil, w, "pull", "--", image)) }()
	if progress != nil {
		follow(r, image, progress)
	}
	_, err := io.Copy(io.Discard, r) // the pipe gives the command's error to every read
	if err != nil && rateLimited.MatchString(strings.ReplaceAll(err.Error(), image, "")) {
		return container.RateLimitError{}
	}
	return err
}

// follow reads lines such as "4f4fb700ef54: Pull complete".
func follow(r io.Reader, image string, progress func(sandbox.Progress)) {
	seen, done := map[string]bool{}, map[string]bool{}
	for lines := bufio.NewScanner(r); lines.Scan(); {
		layer, status, _ := strings.Cut(lines.Text(), ": ")
		switch status {
		case "Pull complete", "Already exists":
			done[layer] = true
			fallthrough
		case "Pulling fs layer":
			seen[layer] = true
			progress(sandbox.Progress{Image: image, Layers: len(done), TotalLayers: len(seen)})
		}
	}
}

// Import loads the images in an archive, as written by "docker save".
func (c *Client) Import(ctx context.Context, archive io.Reader) error {
	if err := c.run(ctx, archive, nil, "load", "--quiet"); err != nil {
		return fmt.Errorf("docker: import: %w", err)
	}
	return nil
}

// Has reports whether an image is present.
func (c *Client) Has(ctx context.Context, image string) (bool, error) {
	return c.runIfPresent(ctx, image, "image", "inspect", "--format", "{{.Id}}", "--", image)
}

// Remove deletes an image. One that is not present is no error.
func (c *Client) Remove(ctx context.Context, image string) error {
	_, err := c.runIfPresent(ctx, "remove "+image, "image", "rm", "--", image)
	return err
}
