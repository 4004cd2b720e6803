package openai

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/agentsmith/agentsmith/provider"
)

// FuzzResponse checks that any body is read without a panic, and alike however
// the network parts it.
func FuzzResponse(f *testing.F) {
	f.Add(`{"choices":[{"message":{"content":[{"type":"text","text":"<think>a</think>bEND"}],"tool_calls":[{"id":"a","function":{"name":"f"}}]}}]}`)
	f.Add(": hi\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\nevent: error\ndata: {}\n\ndata: [DONE]")
	f.Add(`[{"error":{"message":"Limit 1, Requested 9. Try again in 2s","details":[{"retryDelay":"1e99s","loc":[]}]}}]`)
	f.Fuzz(func(t *testing.T, body string) {
		req := provider.Request{Stop: []string{"END"}}
		whole, parted := newAnswer(req), newAnswer(req)
		err, partedErr := whole.read(strings.NewReader(body)), parted.read(iotest.OneByteReader(strings.NewReader(body)))
		completion := whole.end()
		parted.end()
		if (err == nil) != (partedErr == nil) || whole.content.Written(nil).Text != parted.content.Written(nil).Text || !json.Valid(completion) {
			t.Errorf("whole: %q, %v; byte by byte: %q, %v", whole.content.Written(nil).Text, err, parted.content.Written(nil).Text, partedErr)
		}
	})
}
