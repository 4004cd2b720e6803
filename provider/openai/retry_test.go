package openai_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

func TestUnusableKeyIsPassedOverAtOnce(t *testing.T) {
	for name, h := range map[string]handler{
		"limited":  refuse(429, "Slow down", "Retry-After: 300"),
		"daily":    refuse(429, "free-models-per-day"),
		"spent":    refuse(402, "No credit"),
		"rejected": refuse(401, "Who?"),
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, when("key-a", h))
			client := s.client(t, "key-a", "key-b", "key-c")
			for range 3 {
				equal(t, "waited", complete(t, client, hello()).Waited, 0)
			}
			equal(t, "keys", s.keys(), []string{"key-a", "key-b", "key-c", "key-b"})
		})
	}
}

func TestSpentKeysAreNotTriedAgain(t *testing.T) {
	s := serve(t, refuse(401, "Who?"), refuse(402, "No credit"))
	client := s.client(t, "key-a", "key-b")
	for _, attempts := range []int{2, 0} {
		reply, err := client.Complete(t.Context(), hello())
		if !errors.Is(err, provider.ErrQuota) || reply.Attempts != attempts {
			t.Errorf("got %v after %d attempts, want spent quota after %d", err, reply.Attempts, attempts)
		}
	}
}

func TestDailyLimitWithShortHintGetsOneRetry(t *testing.T) {
	both := google("0.02s", "Minute=5", "Day=20")
	equal(t, "attempts when the hint was true", complete(t, serve(t, both, say("ok")).client(t, "key"), hello()).Attempts, 2)

	reply, err := serve(t, both).client(t, "key").Complete(t.Context(), hello())
	if !errors.Is(err, provider.ErrQuota) || reply.Attempts != 2 {
		t.Errorf("got %v after %d attempts", err, reply.Attempts)
	}
	reply, _ = serve(t, google("0.02s", "Day=0")).client(t, "key").Complete(t.Context(), hello())
	equal(t, "attempts at a limit of 0", reply.Attempts, 1)
}

func TestSharedPoolKeepsModelsApart(t *testing.T) {
	s := serve(t, refuse(401, "Who?"), refuse(429, "requests per day"), say("ok"))
	pool, err := openai.NewPool("key-a", "key-b", " key-b ", "")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.configured(t, openai.Config{Model: "one", Pool: pool}).Complete(t.Context(), hello()); !errors.Is(err, provider.ErrQuota) {
		t.Fatal(err)
	}
	complete(t, s.configured(t, openai.Config{Model: "two", Pool: pool}), hello())
	equal(t, "keys", s.keys(), []string{"key-a", "key-b", "key-b"})
}

func TestWaitsAreAnnouncedAndCountedApart(t *testing.T) {
	s := serve(t, refuse(500, "Oops"), refuse(429, "Slow down", "Retry-After: 0.3"), say("ok"))
	var limited []bool
	req := hello()
	req.OnWait = func(w provider.Wait) { limited = append(limited, errors.Is(w.Cause, provider.ErrRateLimit)) }
	reply := complete(t, s.client(t), req)
	equal(t, "waits that were rate limits", limited, []bool{false, true})
	if reply.Attempts != 3 || reply.Waited <= 0 {
		t.Errorf("%d attempts, waited %v", reply.Attempts, reply.Waited)
	}
}

func TestCancellationEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	req := hello()
	req.OnWait = func(provider.Wait) { cancel(context.DeadlineExceeded) }
	reply, err := serve(t, refuse(429, "Slow down", "Retry-After: 500")).client(t).Complete(ctx, req)
	if !errors.Is(err, context.Canceled) || !errors.Is(err, context.DeadlineExceeded) || reply.Attempts != 1 {
		t.Errorf("got %v after %d attempts", err, reply.Attempts)
	}
}

func TestFailuresAreRetriedUpToTheLimit(t *testing.T) {
	hangUp := func(http.ResponseWriter, seen) { panic(http.ErrAbortHandler) }
	s := serve(t, hangUp, refuse(502, "Bad gateway"), refuse(498, "No capacity"), respond(200, `{"choices":[]}`), say("ok"))
	equal(t, "attempts", complete(t, s.client(t), hello()).Attempts, 5)

	reply, err := serve(t, refuse(500, "Oops")).configured(t, openai.Config{MaxFailures: 4}).Complete(t.Context(), hello())
	if !errors.Is(err, provider.ErrTransient) || reply.Attempts != 4 {
		t.Errorf("got %v after %d attempts", err, reply.Attempts)
	}
}

func TestServerThatNeverAnsweredFailsEarly(t *testing.T) {
	s := serve(t, say("ok"))
	s.Close()
	reply, err := s.client(t).Complete(t.Context(), hello())
	if !errors.Is(err, provider.ErrTransient) || reply.Attempts != 3 {
		t.Errorf("got %v after %d attempts", err, reply.Attempts)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// inBubble returns a client without a network, for tests on synctest's clock.
func inBubble(t *testing.T, status int, retryAfter string) *openai.Client {
	client, err := openai.New(openai.Config{Model: "m", URL: "http://127.0.0.1", Keys: []string{"key"}, HTTPClient: &http.Client{
		Transport: transport(func(r *http.Request) (*http.Response, error) {
			if status == 0 {
				<-r.Context().Done()
				return nil, r.Context().Err()
			}
			return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}, Body: http.NoBody}, nil
		}),
	}})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestWaitsHonourTheHintWithJitterUpToTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lengths := map[time.Duration]bool{}
		req := hello()
		req.OnWait = func(w provider.Wait) {
			if lengths[w.Duration] = true; w.Duration < 40*time.Second || w.Duration > 50*time.Second {
				t.Errorf("a wait of %v for a hint of 40s", w.Duration)
			}
		}
		start := time.Now()
		reply, err := inBubble(t, 429, "40").Complete(t.Context(), req)
		if took := time.Since(start); !errors.Is(err, provider.ErrRateLimit) || took != reply.Waited || took > 10*time.Minute || len(lengths) < 10 {
			t.Errorf("got %v after %v, of which %v in waits of %d lengths", err, took, reply.Waited, len(lengths))
		}
	})
}

func TestNoWaitOutlastsTheDeadline(t *testing.T) {
	for _, status := range []int{429, 503} {
		for _, hint := range []string{"", "7", "3600"} {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				defer cancel()
				if _, err := inBubble(t, status, hint).Complete(ctx, hello()); err == nil || ctx.Err() != nil {
					t.Errorf("status %d, hint %q: got %v, and the context %v", status, hint, err, ctx.Err())
				}
			})
		}
	}
}

func TestRetiredKeyReturnsAfterItsReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := inBubble(t, 402, "")
		var attempts []int
		for range 3 {
			reply, _ := client.Complete(t.Context(), hello())
			attempts = append(attempts, reply.Attempts)
			time.Sleep(40 * time.Minute)
		}
		equal(t, "attempts", attempts, []int{1, 0, 1})
	})
}

func TestSilentAttemptTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reply, err := inBubble(t, 0, "").Complete(t.Context(), hello())
		if !errors.Is(err, provider.ErrTransient) || errors.Is(err, context.DeadlineExceeded) || reply.Attempts != 10 || !strings.Contains(err.Error(), "within 10m") {
			t.Errorf("got %v after %d attempts", err, reply.Attempts)
		}
	})
}
