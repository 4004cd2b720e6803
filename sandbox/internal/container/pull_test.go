package container_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/agentsmith/agentsmith/internal/test/testbox"
	"github.com/agentsmith/agentsmith/sandbox"
)

// limited serves an image, but refuses the requests whose path holds part until
// lifted is set.
func limited(t *testing.T, part, body string, lifted *atomic.Bool) string {
	return testbox.Serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		if lifted.Load() || !strings.Contains(r.URL.Path, part) {
			return true
		}
		w.Header().Set("Retry-After", "2")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = w.Write([]byte(body))
		return false
	}, fstest.MapFS{"mark": {Data: []byte(rand.Text())}})
}

const hubRefusal = `{"errors":[{"code":"TOOMANYREQUESTS","message":"You have reached your pull rate limit."}]}`

func TestPullPausesAtARateLimit(t *testing.T) {
	for name, c := range map[string][2]string{"manifest": {"/manifests/", hubRefusal}, "bare": {"/manifests/", ""}, "blob": {"/blobs/", hubRefusal}} {
		t.Run(name, func(t *testing.T) {
			testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
				var lifted atomic.Bool
				var pauses []time.Duration
				image := limited(t, c[0], c[1], &lifted)
				err := b.Engine.Pull(t.Context(), image, func(p sandbox.Progress) {
					if p.Pause > 0 {
						pauses = append(pauses, p.Pause)
						lifted.Store(true)
					}
				})
				if err != nil || len(pauses) != 1 || b.Name == "containerd" && pauses[0] != 2*time.Second {
					t.Fatalf("Pull = %v, after the pauses %v", err, pauses)
				}
				if has, err := b.Engine.Has(t.Context(), image); !has || errors.Join(err, b.Engine.Remove(t.Context(), image)) != nil {
					t.Errorf("Has = %v, %v", has, err)
				}
			})
		})
	}
}

func TestPauseEndsWithItsContext(t *testing.T) {
	testbox.EachEngine(t, func(t *testing.T, b testbox.Box) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		err := b.Engine.Pull(ctx, limited(t, "/manifests/", hubRefusal, new(atomic.Bool)), func(p sandbox.Progress) {
			if p.Pause > 0 {
				cancel()
			}
		})
		if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "rate limit") {
			t.Errorf("Pull = %v", err)
		}
	})
}
