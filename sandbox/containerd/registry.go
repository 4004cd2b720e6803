package containerd

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/containerd/containerd/v2/core/remotes"
	"github.com/containerd/containerd/v2/core/remotes/docker"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/agentsmith/agentsmith/internal/wait"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
)

// A registryClient makes the requests of one try at a pull. It keeps what
// containerd's errors lose: the cause of a refusal.
type registryClient struct {
	transport   http.RoundTripper
	credentials func(host string) (user, secret string, err error) // nil for Docker's

	mu         sync.Mutex
	limit      *container.RateLimitError
	secrets    []string
	unreadable bool // Docker's credentials
}

func (r *registryClient) resolver(ctx context.Context) remotes.Resolver {
	client := &http.Client{Transport: r}
	login := func(host string) (string, string, error) { return r.login(ctx, host) }
	return docker.NewResolver(docker.ResolverOptions{Hosts: docker.ConfigureDefaultRegistries(
		docker.WithClient(client), docker.WithPlainHTTP(docker.MatchLocalhost),
		docker.WithAuthorizer(docker.NewDockerAuthorizer(docker.WithAuthClient(client), docker.WithAuthCreds(login))),
	)})
}

// RoundTrip makes an error of a rate limit, which containerd would answer with
// more requests at once.
func (r *registryClient) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.transport.RoundTrip(req)
	if err != nil || resp.StatusCode != http.StatusTooManyRequests {
		return resp, err
	}
	resp.Body.Close()
	limit := container.RateLimitError{RetryAfter: retryAfter(resp.Header.Get("Retry-After"))}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limit = &limit
	return nil, limit
}

// retryAfter reads the header, which is a date or a number of seconds.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date).Round(time.Second)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32) // 0 if there is none
	return time.Duration(seconds) * time.Second
}

// login notes each secret that it hands out, for explain to take out of errors.
func (r *registryClient) login(ctx context.Context, host string) (user, secret string, err error) {
	if r.credentials != nil {
		user, secret, err = r.credentials(host)
	} else {
		user, secret, err = dockerLogin(ctx, host)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && r.credentials == nil {
		// A public image needs no login. The error is dropped because it can quote
		// the file, or what a helper printed.
		r.unreadable, err = true, nil
	}
	if secret != "" {
		r.secrets = append(r.secrets, secret)
	}
	return user, secret, err
}

// dockerLogin returns what "docker login" has stored for a registry.
func dockerLogin(ctx context.Context, host string) (user, secret string, err error) {
	if host == "registry-1.docker.io" { // Docker Hub serves images there, and logins under its other name
		host = name.DefaultRegistry
	}
	// A credential helper heeds no context, and may be waiting for a passphrase.
	login, err := wait.Call(ctx, func() (*authn.AuthConfig, error) {
		registry, err := name.NewRegistry(host)
		if err != nil {
			return nil, err
		}
		found, err := authn.DefaultKeychain.Resolve(registry)
		if err != nil {
			return nil, err
		}
		return found.Authorization()
	})
	if err != nil {
		return "", "", err
	}
	if login.IdentityToken != "" {
		return "", login.IdentityToken, nil // to containerd, a secret without a user is a refresh token
	}
	return login.Username, login.Password, nil
}

// explain returns the error to report for a pull that failed with err.
func (r *registryClient) explain(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.limit != nil {
		return *r.limit
	}
	for _, secret := range r.secrets {
		if strings.Contains(err.Error(), secret) { // a registry's message may repeat it
			err = errors.New(strings.ReplaceAll(err.Error(), secret, "[secret]"))
		}
	}
	if r.unreadable {
		return fmt.Errorf("%w (no login was sent: Docker's config.json cannot be read, or its credential helper failed)", err)
	}
	return err
}
