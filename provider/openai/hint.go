package openai

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestHint keeps an absurd hint from overflowing.
const longestHint = 40 * 24 * time.Hour

var spokenWait = regexp.MustCompile(`(?:try again|retry) (?:in|after) ((?:[\d.]+(?:ms|h|m|s))+\b|[\d.]+ (?:sec|min|hour))`)

// hint returns the wait that the server asks for, or 0.
func (c complaint) hint(now time.Time) time.Duration {
	if date, err := http.ParseTime(c.header.Get("Date")); err == nil && now.Sub(date).Abs() > 5*time.Second {
		now = date // the two clocks disagree, and the server's times go by its own
	}
	candidates := []string{c.header.Get("Retry-After-Ms") + "ms", c.header.Get("Retry-After"), c.retryDelay}
	if m := spokenWait.FindStringSubmatch(c.prose()); m != nil {
		candidates = append(candidates, strings.NewReplacer(" sec", "s", " min", "m", " hour", "h").Replace(m[1]))
	}
	if c.limited() { // these headers come with other responses too
		candidates = append(candidates, c.header.Get("X-Ratelimit-Reset"), c.header.Get("Ratelimit-Reset"), c.windowReset(now))
	}
	for _, text := range candidates {
		if d := parseWait(text, now); d > 0 {
			return d
		}
	}
	return 0
}

// windowReset picks among the resets of the request and the token window. The
// first may be a day long, so it counts only when it is the one that ran out.
func (c complaint) windowReset(now time.Time) string {
	requests, tokens := c.header.Get("X-Ratelimit-Reset-Requests"), c.header.Get("X-Ratelimit-Reset-Tokens")
	left := c.header.Get("X-Ratelimit-Remaining-Requests")
	if left == "0" || tokens == "" && left == "" && parseWait(requests, now) <= shortWait {
		return requests
	}
	return tokens
}

// parseWait reads seconds, a duration, an epoch time in seconds or
// milliseconds, or a date. It returns 0 for anything else and for the past.
func parseWait(text string, now time.Time) time.Duration {
	text = strings.TrimSpace(text)
	var wait time.Duration
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 {
		switch {
		case n > 1e12:
			n = (n - float64(now.UnixMilli())) / 1e3
		case n > 1e9:
			n -= float64(now.UnixMilli()) / 1e3
		}
		wait = time.Duration(min(n, longestHint.Seconds()) * float64(time.Second))
	} else if d, err := time.ParseDuration(text); err == nil {
		wait = d
	} else if t, err := http.ParseTime(text); err == nil {
		wait = t.Sub(now)
	} else if t, err := time.Parse(time.RFC3339, text); err == nil {
		wait = t.Sub(now)
	}
	return min(max(wait, 0), longestHint)
}
