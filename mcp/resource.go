package mcp

import (
	"cmp"
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Resource is a document that a server offers.
type Resource struct {
	// URI names it. With {braces} it is a template that stands for many.
	URI         string `json:"uri"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	MIMEType    string `json:"mime_type,omitempty"`
	// Read gives a [Server] the document at uri.
	Read func(ctx context.Context, uri string) ([]Content, error) `json:"-"`
}

// Content is a part of a resource: Text, or else Blob.
type Content struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mime_type,omitempty"`
	Text     string `json:"text,omitempty"`
	Blob     []byte `json:"blob,omitempty"`
}

// A listedResource is a resource or a template as its server wrote it.
type listedResource struct{ URI, URITemplate, Name, Description, MIMEType string }

func (r listedResource) uri() string { return cmp.Or(r.URI, r.URITemplate) }

// Resources lists the server's resources, and then its templates.
func (c *Client) Resources(ctx context.Context) (all []Resource, err error) {
	if offers := c.hello.Capabilities; offers == nil || offers.Resources == nil {
		return nil, nil
	}
	err = c.ask(ctx, "listing resources", func(ctx context.Context, s *session) error {
		plain, err := pages(ctx, s.ListResources, "resources", listedResource.uri)
		if err != nil {
			return err
		}
		templates, err := pages(ctx, s.ListResourceTemplates, "resourceTemplates", listedResource.uri)
		for _, r := range append(plain, templates...) {
			all = append(all, Resource{r.uri(), r.Name, r.Description, r.MIMEType, c.ReadResource})
		}
		return err
	})
	return all, err
}

// ReadResource returns the resource at uri.
func (c *Client) ReadResource(ctx context.Context, uri string) (contents []Content, err error) {
	err = c.ask(ctx, "reading "+uri, func(ctx context.Context, s *session) error {
		result, err := s.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		if err != nil {
			return err
		}
		for _, part := range present(result.Contents) {
			contents = append(contents, Content{part.URI, part.MIMEType, part.Text, part.Blob})
		}
		return nil
	})
	return contents, err
}

// addTo offers r on server. The SDK panics if the URI is malformed.
func (r Resource) addTo(server *sdk.Server) {
	read := func(ctx context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		contents, err := r.Read(ctx, req.Params.URI)
		if err != nil {
			return nil, err
		}
		result := &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{}} // an empty list, and not null
		for _, part := range contents {
			result.Contents = append(result.Contents, &sdk.ResourceContents{URI: part.URI, MIMEType: part.MIMEType, Text: part.Text, Blob: part.Blob})
		}
		return result, nil
	}
	name := cmp.Or(r.Name, r.URI)
	if strings.Contains(r.URI, "{") {
		server.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: r.URI, Name: name, Description: r.Description, MIMEType: r.MIMEType}, read)
	} else {
		server.AddResource(&sdk.Resource{URI: r.URI, Name: name, Description: r.Description, MIMEType: r.MIMEType}, read)
	}
}
