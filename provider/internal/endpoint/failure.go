package endpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
)

// maxExamined bounds how much of an error's text is searched for known phrases.
const maxExamined = 4096

// An ErrorBody is the body of a response that reports an error. Under a status of
// success only the driver can tell, which then passes it to [Call.Fail].
type ErrorBody []byte

func (b ErrorBody) Error() string { return string(b) }

// A Failure is an attempt that went wrong, with the server's account brought into
// one form. That account may quote a key, so only Err is for the caller's eyes.
type Failure struct {
	Err *provider.Error
	// Text is the start of the message and Codes are the machine-readable words,
	// both in lower case.
	Text, Codes string
	// Param is the field that the server objects to.
	Param string
	// Generation is the model's output, if that is what the server refused.
	Generation *string

	// These are read from the response.
	header     http.Header
	message    string
	retryDelay string
	quotaIDs   []string // the quotas that were passed, as Google lists them
	zeroQuota  bool

	// These tell the call what to do next.
	scope     string // what else a limit applies to
	doubtful  bool   // a daily limit asks for a short wait, and only a retry can tell which is true
	final     bool   // another attempt would end in the same way
	unreached bool   // no connection was made
}

func (f *Failure) Error() string { return f.Err.Error() }

// Fail sorts an error that was met in sending a request or in reading its response.
// An [ErrorBody] is sorted by what it says, and anything else is transient.
func (c *Call) Fail(err error) *Failure {
	e := c.endpoint
	f := &Failure{Err: &provider.Error{Kind: provider.ErrTransient, URL: e.URL}, header: http.Header{}}
	if body, ok := errors.AsType[ErrorBody](err); ok {
		f.readResponse(c.response, body)
		f.classify(e.Model, e.service)
		f.Err.Message = e.excerpt(f.message) + c.advice(f)
		return f
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL and its query
	}
	f.Err.Message = e.excerpt(err.Error())
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		f.final = true
		f.Err.Message = fmt.Sprintf("the response is larger than the limit of %d bytes", e.MaxResponseBytes)
	}
	op, ok := errors.AsType[*net.OpError](err)
	f.unreached = ok && (op.Op == "dial" || op.Op == "proxyconnect") || chat.ContainsAny(err.Error(), "tls:", "HTTPS client")
	return f
}

// advice names a slip in the setup that the server cannot know of.
func (c *Call) advice(f *Failure) string {
	switch {
	case f.Err.Status == http.StatusUnauthorized && c.key == "" && len(c.endpoint.Header) == 0:
		return " (no API key was sent)"
	case f.Err.Status == http.StatusNotFound && strings.Trim(c.endpoint.base.Path, "/") == "" && !f.Says("model"):
		return " (the base URL of most servers ends in /v1)"
	}
	return ""
}

// readResponse decodes an error body loosely, since no two providers give it the
// same shape. A body that holds no message is itself the message.
func (f *Failure) readResponse(resp *http.Response, body []byte) {
	f.Err.Status = resp.StatusCode
	maps.Copy(f.header, resp.Header)
	var value any
	if json.Unmarshal(body, &value) == nil {
		f.read(value, 0)
	}
	f.message = cmp.Or(strings.TrimSpace(f.message), strings.TrimSpace(string(body)), http.StatusText(resp.StatusCode))
	f.Text = strings.ToLower(f.message[:min(len(f.message), maxExamined)])
	f.Codes = strings.ToLower(f.Codes)
	if chat.ContainsAny(f.Codes, "tool_use_failed", "output_parse_failed", "json_validate_failed") {
		f.Generation = cmp.Or(f.Generation, new(""))
	}
	if m := unparsedCall.FindStringSubmatch(f.message); m != nil {
		f.Generation = &m[1]
	}
}

// unparsedCall finds the model's output in Ollama's error, whose status is 500.
var unparsedCall = regexp.MustCompile(`(?s)^error parsing tool call: raw='(.*)', err=`)

// read gathers the messages in a decoded body, wherever providers nest them.
func (f *Failure) read(value any, depth int) {
	if depth > 8 {
		return
	}
	switch v := value.(type) {
	case string:
		var inner any // gateways quote the upstream's body
		if json.Unmarshal([]byte(v), &inner) == nil && strings.Contains(v, "{") {
			f.read(inner, depth+1)
		} else if !strings.Contains(f.message, v) && len(f.message) < maxExamined {
			f.message += " " + v
		}
	case []any:
		for _, item := range v {
			f.read(item, depth+1)
		}
	case map[string]any:
		f.readFields(v)
		for _, name := range []string{"error", "message", "msg", "detail", "details", "violations", "metadata", "raw"} {
			f.read(v[name], depth+1)
		}
	}
}

// readFields takes from one object what is not a message.
func (f *Failure) readFields(v map[string]any) {
	for _, name := range []string{"code", "type", "status", "reason", "limit_source", "error_type", "error_code"} {
		word := scalar(v[name])
		// A gateway that has already sent 200 gives the true status here.
		if n := atoi(word); n >= 400 && n < 600 && f.Err.Status < 300 {
			f.Err.Status = n
		}
		if word != "" && len(f.Codes) < maxExamined {
			f.Codes += " " + word
		}
	}
	f.Param = cmp.Or(f.Param, scalar(v["param"]))
	f.retryDelay = cmp.Or(f.retryDelay, scalar(v["retryDelay"]))
	if loc, ok := v["loc"].([]any); ok && len(loc) > 0 { // a validation error's path
		f.Param = cmp.Or(f.Param, scalar(loc[len(loc)-1]))
		f.read(scalar(loc[len(loc)-1])+":", 0)
	}
	if id := scalar(v["quotaId"]); id != "" {
		f.quotaIDs = append(f.quotaIDs, strings.ToLower(id))
		f.zeroQuota = f.zeroQuota || scalar(v["quotaValue"]) == "0"
	}
	if text, ok := v["failed_generation"].(string); ok {
		f.Generation = &text
	}
	headers, _ := v["headers"].(map[string]any) // OpenRouter gives a limit's reset here
	for name, value := range headers {
		f.header.Set(name, scalar(value))
	}
}

// scalar spells a JSON string, number or boolean.
func scalar(value any) string {
	switch v := value.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case string, bool:
		return fmt.Sprint(v)
	}
	return ""
}

// atoi returns 0 for what is not a number of a sane size.
func atoi(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}
