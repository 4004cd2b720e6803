package openai

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/agentsmith/agentsmith/provider"
)

// FuzzResponse checks that any body is read without a panic, and alike however
// the network parts it.
func FuzzResponse(f *testing.F) {
	f.Add(200, `{"choices":[{"message":{"content":[{"type":"text","text":"<think>a</think>bEND"}],"tool_calls":[{"id":"a","function":{"name":"f"}}]}}]}`)
	f.Add(200, ": hi\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\nevent: error\ndata: {}\n\ndata: [DONE]")
	f.Add(429, `[{"error":{"message":"Limit 1, Requested 9. Try again in 2s","details":[{"retryDelay":"1e99s","loc":[]}]}}]`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		c := readComplaint(status, http.Header{"Retry-After": {body}}, []byte(body))
		if hint := c.hint(time.Now()); c.kind() == nil || hint < 0 || hint > longestHint {
			t.Errorf("kind %v, hint %v", c.kind(), hint)
		}
		req := provider.Request{Stop: []string{"END"}}
		whole, parted := newAnswer(req), newAnswer(req)
		err, partedErr := whole.read(strings.NewReader(body)), parted.read(iotest.OneByteReader(strings.NewReader(body)))
		if (err == nil) != (partedErr == nil) || whole.content.Text() != parted.content.Text() || !json.Valid(whole.canonical()) {
			t.Errorf("whole: %q, %v; byte by byte: %q, %v", whole.content.Text(), err, parted.content.Text(), partedErr)
		}
	})
}
