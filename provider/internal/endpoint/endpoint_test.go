package endpoint_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/endpoint"
)

// open returns an endpoint that takes its key as Anthropic's does.
func open(url string, keys ...string) *endpoint.Endpoint {
	base, err := endpoint.ParseURL(url)
	if err != nil {
		log.Fatal(err)
	}
	e, err := endpoint.New(base, endpoint.Config{Model: "m", Keys: keys, Backoff: time.Millisecond, MaxFailures: 3}, endpoint.Service{KeyHeader: "X-Api-Key"})
	if err != nil {
		log.Fatal(err)
	}
	return e
}

// ask is a whole driver. Its request is what an SDK would make, with credentials
// that it found in the environment.
func ask(ctx context.Context, call *endpoint.Call) (provider.Reply, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1:1/v1/messages?beta=true", strings.NewReader("{}"))
	if err != nil {
		return provider.Reply{}, err
	}
	req.Header = http.Header{"X-Api-Key": {"stray"}, "Authorization": {"Bearer stray"}, "Anthropic-Version": {"2023-06-01"}}
	resp, err := call.Do(req)
	if err != nil {
		return provider.Reply{}, fmt.Errorf("sdk: %w", err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return provider.Reply{}, call.Fail(err)
	}
	return provider.Reply{Message: provider.Message{Text: string(text)}}, nil
}

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") == "spent" {
			w.WriteHeader(http.StatusPaymentRequired)
		}
		fmt.Fprint(w, "Hello from ", r.URL.Path)
	}))
	defer server.Close()

	reply, err := open(server.URL+"/gateway", "spent", "good").Call(context.Background(), nil, ask)
	fmt.Println(reply.Message.Text, reply.Attempts, err)
	// Output: Hello from /gateway/v1/messages 2 <nil>
}

func TestAnSDKsRequestGetsOnlyTheEndpointsURLAndKey(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL, r.Header["X-Api-Key"], r.Header["Authorization"], r.Header["Anthropic-Version"])
	}))
	defer server.Close()
	for _, key := range []string{"own", ""} {
		reply, err := open(server.URL+"?a=b", key).Call(t.Context(), nil, ask)
		if want := "/v1/messages?a=b&beta=true [" + key + "] [] [2023-06-01]"; reply.Message.Text != want || err != nil {
			t.Errorf("got %q, %v; want %q", reply.Message.Text, err, want)
		}
	}
}

func TestErrorsInAnthropicsForm(t *testing.T) {
	for _, c := range []struct {
		status, attempts int
		code, message    string
		want             error
	}{
		{529, 3, "overloaded_error", "Overloaded", provider.ErrTransient},
		{401, 1, "authentication_error", "invalid x-api-key", provider.ErrAuth},
		{429, 1, "rate_limit_error", "This request would exceed the rate limit", provider.ErrRateLimit},
		{400, 1, "invalid_request_error", "Your credit balance is too low", provider.ErrQuota},
		{400, 1, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum", provider.ErrOverflow},
		{404, 1, "not_found_error", "model: m", provider.ErrBadRequest},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if c.status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "3600")
			}
			w.WriteHeader(c.status)
			fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":%q}}`, c.code, c.message)
		}))
		reply, err := open(server.URL, "secret").Call(t.Context(), nil, ask)
		server.Close()
		if !errors.Is(err, c.want) || reply.Attempts != c.attempts || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%+v: got %v after %d attempts", c, err, reply.Attempts)
		}
	}
}

func TestSlipsInTheSetupAreNamed(t *testing.T) {
	for _, c := range []struct {
		path       string
		keys       []string
		status     int
		body, want string
	}{
		{"/v1", nil, 401, "Unauthorized", "Unauthorized (no API key was sent)"},
		{"/v1", []string{"a-wrong-key"}, 401, "Unauthorized", "Unauthorized"},
		{"", nil, 404, "Not Found", "Not Found (the base URL of most servers ends in /v1)"},
		{"", nil, 404, "no such model", "no such model"},
		{"/v1", nil, 404, "Not Found", "Not Found"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) }))
		_, err := open(server.URL+c.path, c.keys...).Call(t.Context(), nil, ask)
		server.Close()
		if failure, ok := errors.AsType[*provider.Error](err); !ok || failure.Message != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
