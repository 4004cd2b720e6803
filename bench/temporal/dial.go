package temporal

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// A Server says where Temporal is. For anything more, such as a client
// certificate, use [client.DialContext].
type Server struct {
	// Address is HOST:PORT.
	Address, Namespace string
	// APIKey, as Temporal Cloud wants one, implies TLS.
	APIKey string
	TLS    bool
	// Logger, if set, gets the SDK's messages.
	Logger *slog.Logger
}

// Dial returns a client for [Cluster.Client]. The caller closes it.
func (s Server) Dial(ctx context.Context) (client.Client, error) {
	if s.Logger == nil {
		s.Logger = slog.New(slog.DiscardHandler) // the SDK's own prints
	}
	options := client.Options{HostPort: s.Address, Namespace: s.Namespace, Logger: log.NewStructuredLogger(s.Logger)}
	if s.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(s.APIKey)
	}
	if s.TLS || s.APIKey != "" {
		options.ConnectionOptions.TLS = new(tls.Config)
	}
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("Temporal at %s: %w", s.Address, err) //nolint:staticcheck // a name
	}
	return c, nil
}
