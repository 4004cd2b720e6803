package oauth

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
	"golang.org/x/oauth2"
)

// version is that of the stored grant.
const version = 1

// errLater ends the error for a file that a later release wrote.
var errLater = errors.New("upgrade, or delete it")

// A grant is what a sign-in yields: the tokens, and all that refreshing them takes.
type grant struct {
	Version      int              `json:"version"`
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	Scopes       []string         `json:"scopes,omitempty"`
	AccessToken  string           `json:"access_token"`
	RefreshToken string           `json:"refresh_token,omitempty"`
	Issued       time.Time        `json:"issued"`
	Expiry       time.Time        `json:"expiry,omitzero"`
}

func newGrant(client *oauth2.Config, resource string, token *oauth2.Token) grant {
	return grant{
		Version: version, Resource: resource, TokenURL: client.Endpoint.TokenURL, AuthStyle: client.Endpoint.AuthStyle,
		ClientID: client.ClientID, ClientSecret: client.ClientSecret, Scopes: client.Scopes,
	}.with(token)
}

// with returns g with a token that was just issued.
func (g grant) with(token *oauth2.Token) grant {
	g.AccessToken, g.RefreshToken, g.Issued, g.Expiry = token.AccessToken, token.RefreshToken, time.Now(), token.Expiry
	return g
}

func (g grant) token() *oauth2.Token {
	return &oauth2.Token{AccessToken: g.AccessToken, RefreshToken: g.RefreshToken, Expiry: g.Expiry}
}

// path names the file for f's server, so that no other server is sent its token. Other
// settings need another sign-in.
func (f *Flow) path() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", f.Resource, f.ClientID, f.Scopes))
	return filepath.Join(f.Dir, fmt.Sprintf("%x.json", sum[:16]))
}

// read returns the stored grant. A damaged file counts as none, and costs a sign-in.
func (f *Flow) read() (g grant, err error) {
	if f.Dir == "" {
		return grant{}, nil
	}
	data, err := os.ReadFile(f.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return grant{}, err
	}
	err = json.Unmarshal(data, &g)
	if g.Version > version {
		return grant{}, fmt.Errorf("%s has version %d, and this release reads up to %d: %w", f.path(), g.Version, version, errLater)
	}
	if err != nil {
		return grant{}, nil
	}
	f.Secrets.Add(g.ClientSecret, g.AccessToken, g.RefreshToken)
	return g, nil
}

// keep makes g the grant. If it cannot be stored, it still serves this run. The caller
// holds the lock.
func (f *Flow) keep(g grant) {
	f.grant = g
	f.Secrets.Add(g.ClientSecret, g.AccessToken, g.RefreshToken)
	if f.Dir == "" {
		return
	}
	if err := f.write(g); err != nil {
		f.Logger.Warn("mcp: the token could not be stored", "cause", err)
	}
}

// write stores g, unless a later release has written the file since Load.
func (f *Flow) write(g grant) error {
	if _, err := f.read(); errors.Is(err, errLater) {
		return err
	}
	if f.ClientID != "" {
		g.ClientSecret = "" // the caller keeps that, and may change it
	}
	data, err := json.Marshal(g)
	if err != nil {
		return err
	}
	_ = os.Chmod(f.path(), 0o600) // the new file takes the mode of the old, or else this one
	return atomic.WriteFile(f.path(), bytes.NewReader(data))
}

// lock keeps other calls and processes from changing the grant.
func (f *Flow) lock(ctx context.Context) (unlock func(), err error) {
	if err := f.changing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	file := flock.New(f.path() + ".lock")
	if f.Dir != "" && os.MkdirAll(f.Dir, 0o700) == nil {
		_, _ = file.TryLockContext(ctx, 20*time.Millisecond) // a folder that takes no lock takes no token either
	}
	unlock = func() {
		_ = file.Unlock() // it ends with the process at the latest
		f.changing.Release(1)
	}
	if ctx.Err() != nil {
		unlock()
		return nil, context.Cause(ctx)
	}
	return unlock, nil
}
