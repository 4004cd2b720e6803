package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// maxComplaint bounds how much of an error's text is examined.
const maxComplaint = 4096

// A complaint is an error response, brought into one form.
type complaint struct {
	status     int
	header     http.Header
	message    string
	codes      string // the machine-readable words, in lower case
	param      string // the field that the server objects to
	generation *string
	retryDelay string
	quotaIDs   []string
	zeroQuota  bool
}

// readComplaint decodes an error body loosely. Whatever it cannot decode
// becomes the message.
func readComplaint(status int, header http.Header, body []byte) complaint {
	c := complaint{status: status, header: http.Header{}}
	for name, values := range header {
		c.header[name] = values
	}
	var value any
	if json.Unmarshal(body, &value) == nil {
		c.read(value, 0)
	}
	c.message = cmp.Or(strings.TrimSpace(c.message), strings.TrimSpace(string(body)), http.StatusText(status))
	c.codes = strings.ToLower(c.codes)
	return c
}

func (c *complaint) read(value any, depth int) {
	if depth > 8 {
		return
	}
	switch v := value.(type) {
	case string:
		var inner any // gateways quote the upstream's body
		if json.Unmarshal([]byte(v), &inner) == nil && strings.Contains(v, "{") {
			c.read(inner, depth+1)
		} else if !strings.Contains(c.message, v) && len(c.message) < maxComplaint {
			c.message += " " + v
		}
	case []any:
		for _, item := range v {
			c.read(item, depth+1)
		}
	case map[string]any:
		c.readFields(v)
		for _, name := range []string{"error", "message", "msg", "detail", "details", "violations", "metadata", "raw"} {
			c.read(v[name], depth+1)
		}
	}
}

func (c *complaint) readFields(v map[string]any) {
	for _, name := range []string{"code", "type", "status", "reason", "limit_source", "error_type"} {
		word := scalar(v[name])
		if n, err := strconv.Atoi(word); err == nil && n >= 400 && n < 600 && c.status < 300 {
			c.status = n
		}
		if word != "" && len(c.codes) < maxComplaint {
			c.codes += " " + word
		}
	}
	c.param = cmp.Or(c.param, scalar(v["param"]))
	c.retryDelay = cmp.Or(c.retryDelay, scalar(v["retryDelay"]))
	if loc, ok := v["loc"].([]any); ok && len(loc) > 0 { // a validation error's path
		c.param = cmp.Or(c.param, scalar(loc[len(loc)-1]))
		c.read(scalar(loc[len(loc)-1])+":", 0)
	}
	if id := scalar(v["quotaId"]); id != "" {
		c.quotaIDs = append(c.quotaIDs, strings.ToLower(id))
		c.zeroQuota = c.zeroQuota || scalar(v["quotaValue"]) == "0"
	}
	if text, ok := v["failed_generation"].(string); ok {
		c.generation = &text
	}
	if headers, ok := v["headers"].(map[string]any); ok {
		for name, value := range headers {
			c.header.Set(name, scalar(value))
		}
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

// prose returns the start of the message in lower case, for matching.
func (c complaint) prose() string {
	return strings.ToLower(c.message[:min(len(c.message), maxComplaint)])
}

func containsAny(text string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
