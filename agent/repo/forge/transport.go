package forge

// This file carries the requests of both SDKs, which never hold a token
// themselves. It bounds answers, waits out rate limits and explains refusals.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/wait"
)

const (
	maxAnswer      = 16 << 20 // a page of a hundred long comments or pull requests fits
	maxAttempts    = 5
	maxWait        = 5 * time.Minute // for one request, in all
	attemptTimeout = time.Minute
)

func (s *site) client() *http.Client { return &http.Client{Transport: s} }

// RoundTrip implements [http.RoundTripper]. It returns a refusal as an error,
// so that it reads the same through either SDK.
func (s *site) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close() // each attempt sends a copy
	}
	if !sameOrigin(req.URL, s.api) {
		return nil, fmt.Errorf("%s redirects to %s://%s: if the forge has moved, use its new URL", s.api.Host, req.URL.Scheme, req.URL.Host)
	}
	ctx := req.Context()
	var waited time.Duration
	for attempt := 1; ; attempt++ {
		resp, body, err := s.send(req)
		if err != nil || resp.StatusCode < 400 {
			return resp, err
		}
		refused := &refusal{site: s, status: resp.StatusCode, message: s.message(body)}
		pause, limited := rateLimit(resp, refused.message, attempt)
		switch {
		case limited && (attempt >= maxAttempts || pause > maxWait-waited):
			return nil, s.limitError(pause)
		case limited:
			s.notify(fmt.Sprintf("Waiting %v for the rate limit of %s.", pause, s.web.Host))
		case refused.wantsLogin() && s.reserve != "" && s.logIn(ctx):
			continue
		case resp.StatusCode >= 500 && req.Method == http.MethodGet && attempt < 3:
			pause = time.Duration(attempt) * time.Second / 2
		default:
			return nil, refused
		}
		waited += pause
		if !wait.For(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}

// send makes one attempt, and reads the whole answer.
func (s *site) send(original *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeoutCause(original.Context(), attemptTimeout, fmt.Errorf("%s does not answer", s.api.Host))
	defer cancel()
	req := original.Clone(ctx)
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // it is in memory
	}
	if s.token != "" {
		req.Header.Set("Authorization", "Bearer "+s.token)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if err != nil {
		return nil, nil, err
	}
	if len(body) > maxAnswer {
		return nil, nil, fmt.Errorf("the answer of %s is too large: over %d MiB", s.api.Host, maxAnswer>>20)
	}
	resp.Body, resp.Request = io.NopCloser(bytes.NewReader(body)), original
	return resp, body, nil
}

// rateLimit reports whether a refusal is a rate limit, and the pause that
// GitHub's documentation asks for.
func rateLimit(resp *http.Response, message string, attempt int) (pause time.Duration, limited bool) {
	if resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	now, err := http.ParseTime(resp.Header.Get("Date")) // our own clock may be off
	if err != nil {
		now = time.Now()
	}
	until := func(t time.Time) time.Duration { return max(t.Sub(now), time.Second).Round(time.Second) }
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		return until(now.Add(time.Duration(seconds) * time.Second)), true
	}
	if date, err := http.ParseTime(resp.Header.Get("Retry-After")); err == nil {
		return until(date), true
	}
	reset, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64)
	if err == nil && resp.Header.Get("X-RateLimit-Remaining") == "0" {
		return until(time.Unix(reset, 0)), true
	}
	return time.Minute << (attempt - 1), resp.StatusCode == http.StatusTooManyRequests || strings.Contains(message, "rate limit")
}

func (s *site) limitError(pause time.Duration) error {
	text := fmt.Sprintf("the rate limit of %s is used up: try again in %v", s.web.Host, pause)
	if s.token == "" {
		text += "; it is higher with a token: " + s.advice
	}
	return errors.New(text)
}

// message returns what a forge says in a refusal.
func (s *site) message(body []byte) string {
	var answer struct {
		Message string
		Errors  []struct{ Message, Field, Code string }
	}
	_ = json.Unmarshal(body, &answer) // a proxy's page says no more than its status
	parts := []string{answer.Message}
	for _, e := range answer.Errors {
		if detail := cmp.Or(e.Message, strings.TrimSpace(e.Field+" "+e.Code)); detail != "" {
			parts = append(parts, detail)
		}
	}
	return quote(strings.Join(parts, ": "), s.token)
}

// quote makes a server's words fit for an error.
func quote(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return clip.Line(printable(text), 600)
}

// A refusal is an answer with a status of 400 or more.
type refusal struct {
	site    *site
	status  int
	message string
}

// wantsLogin reports whether a token could help. A forge hides what is private.
func (r *refusal) wantsLogin() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.status == http.StatusNotFound
}

func (r *refusal) Error() string {
	s := r.site
	text := fmt.Sprintf("%s answers %d (%s)", s.web.Host, r.status, cmp.Or(r.message, http.StatusText(r.status)))
	switch {
	case !r.wantsLogin():
		return text
	case s.token == "" && r.status == http.StatusNotFound:
		return text + ": it does not exist, or it is private; " + s.advice
	case s.token == "":
		return text + ": it wants a token; " + s.advice
	case r.status == http.StatusUnauthorized:
		return text + ": " + s.variable() + " is wrong or has expired"
	case r.status == http.StatusForbidden:
		return text + ": " + s.variable() + " lacks a permission"
	default:
		return text + ": it does not exist, or " + s.variable() + " gives no access to it"
	}
}

// explain says what was being done, in place of the request that net/http names.
func explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("%s: %w", doing, failed.Err)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: the answer is not that of GitHub, Gitea or Forgejo: %w", doing, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
