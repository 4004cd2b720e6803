package endpoint

import (
	"net/http"
	"testing"
)

// FuzzErrorBody checks that any error response gets a kind and a sane wait.
func FuzzErrorBody(f *testing.F) {
	f.Add(200, `{"choices":[{"message":{"content":[{"type":"text","text":"<think>a</think>bEND"}],"tool_calls":[{"id":"a","function":{"name":"f"}}]}}]}`)
	f.Add(200, ": hi\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\nevent: error\ndata: {}\n\ndata: [DONE]")
	f.Add(429, `[{"error":{"message":"Limit 1, Requested 9. Try again in 2s","details":[{"retryDelay":"1e99s","loc":[]}]}}]`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		call := Call{endpoint: new(Endpoint), response: &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {body}}}}
		err := call.Fail(ErrorBody(body)).Err
		if err.Kind == nil || err.RetryAfter < 0 || err.RetryAfter > longestHint {
			t.Errorf("kind %v, hint %v", err.Kind, err.RetryAfter)
		}
	})
}
