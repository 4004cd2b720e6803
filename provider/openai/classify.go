package openai

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/internal/chat"
)

var (
	// allowance finds the size of a rate limit's window and of the request.
	allowance = regexp.MustCompile(`limit:? (\d+),(?: used:? ~?\d+,)? requested:? ~?(\d+)`)
	zeroLimit = regexp.MustCompile(`\blimit:? 0(?:[^.\d]|\.\D|\.?$)`)
	longLimit = regexp.MustCompile(`per[ _-]?(?:day|month)|/ ?(?:day|month)|\b(?:daily|monthly|rpd|tpd)\b|_daily`)
)

// kind sorts a complaint by its status and codes first, and its prose last.
func (c complaint) kind() error {
	prose := c.prose()
	switch {
	case c.badKey():
		return provider.ErrAuth
	case c.limitIsZero():
		return provider.ErrQuota
	case c.excess() > 0 && !c.daily():
		return provider.ErrOverflow // larger than the whole window: waiting cannot help
	case c.outOfCredit():
		return provider.ErrQuota
	case c.limited() && c.daily():
		return provider.ErrQuota
	case c.limited():
		return provider.ErrRateLimit
	case c.status == http.StatusRequestEntityTooLarge, chat.SaysOverflow(c.codes + " " + prose):
		return provider.ErrOverflow
	case c.status == http.StatusForbidden && !containsAny(c.codes+prose, "moderation", "flagged", "guardrail", "content_policy"):
		return provider.ErrAuth
	case c.status < 300 && containsAny(c.codes, "invalid_request", "invalid_argument", "not_found"),
		c.status == http.StatusNotImplemented, containsAny(prose, "--jinja"):
		return provider.ErrBadRequest
	case c.status < 300, c.status >= 500, slices.Contains([]int{408, 409, 424, 425, 498, 499}, c.status):
		return provider.ErrTransient
	}
	return provider.ErrBadRequest
}

func (c complaint) badKey() bool {
	return c.status == http.StatusUnauthorized ||
		containsAny(c.codes, "invalid_api_key", "api_key_invalid", "authentication_error", "unauthenticated", "organization_restricted") ||
		c.status < 500 && containsAny(c.prose(), "api key not valid", "api key expired", "valid api key", "incorrect api key")
}

// creditInUse reports that the credit is only reserved by requests in flight.
func (c complaint) creditInUse() bool {
	return c.status == http.StatusPaymentRequired && strings.Contains(c.codes, "in_flight")
}

func (c complaint) outOfCredit() bool {
	return c.status == http.StatusPaymentRequired && !c.creditInUse() ||
		containsAny(c.codes, "insufficient_quota", "billing_hard_limit", "credit_limit", "blocked_api_access") ||
		containsAny(c.prose(), "insufficient credit", "insufficient balance", "credit balance is too low", "key limit exceeded")
}

func (c complaint) limited() bool {
	return c.status == http.StatusTooManyRequests || containsAny(c.codes, "rate_limit", "resource_exhausted") || c.creditInUse() ||
		c.status < 300 && containsAny(c.prose(), "rate limit", "rate-limit", "too many requests")
}

func (c complaint) limitIsZero() bool {
	return c.limited() && (c.zeroQuota || zeroLimit.MatchString(c.prose()))
}

// daily reports whether the limit's window is a day or longer. Where the body
// lists the quotas that were passed, its prose does not count.
func (c complaint) daily() bool {
	if len(c.quotaIDs) > 0 {
		return slices.ContainsFunc(c.quotaIDs, longLimit.MatchString)
	}
	return longLimit.MatchString(c.codes + " " + c.prose())
}

// excess is the number of tokens by which one request passes a whole window.
func (c complaint) excess() int {
	m := allowance.FindStringSubmatch(c.prose())
	if m == nil {
		return 0
	}
	return max(atoi(m[2])-atoi(m[1]), 0)
}

// scope says what else the limit or refusal applies to.
func (c complaint) scope(model, preset string) scope {
	switch {
	case c.badKey():
		return wholeKey
	case c.outOfCredit() && preset != "openrouter": // whose free models need no credit
		return wholeKey
	case strings.Contains(c.prose(), "free-models-per") && slices.Contains(scopes(model), freeModels):
		return freeModels
	case c.limited() && limitsWholeKey(preset):
		return wholeKey
	}
	return scope(model)
}

// atoi returns 0 for what is not a number of a sane size.
func atoi(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}
