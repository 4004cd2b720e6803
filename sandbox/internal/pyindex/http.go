package pyindex

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/wait"
)

const (
	tries = 3
	// patience is how long a server may be silent.
	patience = 3 * time.Minute
)

// get passes read a body, and the URL that it came from after redirects. It starts again
// after a failure that may pass. The error matches [fs.ErrNotExist] if nothing is there.
func (c *Client) get(ctx context.Context, u *url.URL, read func(*url.URL, io.Reader) error) error {
	client, err := c.http()
	if err != nil {
		return err
	}
	for try := 1; ; try++ {
		err := getOnce(ctx, client, u, read)
		if err == nil {
			return nil
		}
		status, answered := errors.AsType[statusError](err)
		lasting := answered && status < 500 && status != http.StatusTooManyRequests
		if lasting || try == tries || !wait.For(ctx, time.Duration(try)*250*time.Millisecond) {
			return fmt.Errorf("%s: %w", cmp.Or(u.Host, u.Path), cmp.Or(ctx.Err(), err))
		}
	}
}

func getOnce(ctx context.Context, client *http.Client, u *url.URL, read func(*url.URL, io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing came for %v", patience)) })
	defer silence.Stop()
	request := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"Accept": {"text/html, */*;q=0.1"}}}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return errors.Unwrap(err) // a [url.Error], which quotes the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statusError(response.StatusCode)
	}
	return read(response.Request.URL, io.TeeReader(response.Body, postponer{silence}))
}

// A postponer starts its timer anew at each write.
type postponer struct{ *time.Timer }

func (p postponer) Write(data []byte) (int, error) {
	p.Reset(patience)
	return len(data), nil
}

// A statusError leaves out the server's own words, which could repeat the login.
type statusError int

func (e statusError) Error() string {
	text := fmt.Sprintf("HTTP %d %s", int(e), http.StatusText(int(e)))
	if e == http.StatusUnauthorized || e == http.StatusForbidden {
		text += "; check the login in the index's URL or in .netrc"
	}
	return text
}

func (e statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e == http.StatusNotFound || e == http.StatusGone)
}

// A transport gives each request, redirects included, what belongs to its own host.
type transport struct {
	checked, unchecked *http.Transport
	trusted            []string // hosts whose certificates are not checked
	logins             map[string]*url.Userinfo
	netrc              string
}

func (c *Client) newHTTP() (*http.Client, error) {
	config, err := c.options.tls()
	if err != nil {
		return nil, err
	}
	// No connection is kept, so a Client needs no Close.
	checked := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
	if proxy := c.options["proxy"]; proxy != "" {
		if !strings.Contains(proxy, "://") {
			proxy = "http://" + proxy
		}
		u, err := url.Parse(proxy)
		if err != nil {
			return nil, errors.New("pip's proxy is not a URL")
		}
		checked.Proxy = http.ProxyURL(u)
	}
	unchecked := checked.Clone()
	unchecked.TLSClientConfig.InsecureSkipVerify = true
	trusted := strings.Fields(c.options["trusted-host"] + " " + os.Getenv("UV_INSECURE_HOST"))
	netrc, _ := os.ReadFile(expand(cmp.Or(os.Getenv("NETRC"), "~/.netrc"))) // most people have none
	return &http.Client{Transport: &transport{checked, unchecked, trusted, c.logins, string(netrc)}}, nil
}

// tls adds the user's certificates to the system's.
func (o options) tls() (*tls.Config, error) {
	config := &tls.Config{}
	roots := cmp.Or(o["cert"], os.Getenv("REQUESTS_CA_BUNDLE"), os.Getenv("CURL_CA_BUNDLE"), os.Getenv("SSL_CERT_FILE"))
	if roots != "" {
		data, err := os.ReadFile(expand(roots))
		if err != nil {
			return nil, fmt.Errorf("the certificates for the index: %w", err)
		}
		system, _ := x509.SystemCertPool() // nil if there is none
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
		if !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("%s holds no certificate in PEM form", roots)
		}
	}
	if own := expand(cmp.Or(o["client-cert"], os.Getenv("SSL_CLIENT_CERT"))); own != "" {
		pair, err := tls.LoadX509KeyPair(own, own)
		if err != nil {
			return nil, fmt.Errorf("the client certificate %s: %w", own, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == "file" {
		if r.Response != nil && r.Response.Request.URL.Scheme != "file" {
			return nil, errors.New("it redirects to a local file")
		}
		return http.NewFileTransport(http.Dir("/")).RoundTrip(r) // which lists a folder as a page
	}
	user, password := parseNetrc(t.netrc, r.URL.Hostname())
	if login := t.logins[origin(r.URL)]; login != nil {
		user = login.Username()
		password, _ = login.Password()
	}
	r = r.Clone(r.Context())
	r.Header.Del("Referer") // the index's path may hold a token
	if user+password != "" {
		r.SetBasicAuth(user, password)
	}
	if slices.Contains(t.trusted, r.URL.Host) || slices.Contains(t.trusted, r.URL.Hostname()) {
		return t.unchecked.RoundTrip(r)
	}
	return t.checked.RoundTrip(r)
}
