package openai_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// google is a 429 of Google's, whose prose is the same for every window.
func google(delay string, quotas ...string) handler {
	for i, quota := range quotas {
		id, value, _ := strings.Cut(quota, "=")
		quotas[i] = fmt.Sprintf(`{"quotaId":"GenerateRequestsPer%sPerProjectPerModel-FreeTier","quotaValue":%q}`, id, value)
	}
	return respond(429, fmt.Sprintf(`[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED",
		"message":"You exceeded your current quota, please check your plan and billing details. See the daily limits.",
		"details":[{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[%s]},
		{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":%q}]}}]`, strings.Join(quotas, ","), delay))
}

func groq(status int, limit string, headers ...string) handler {
	return respond(status, fmt.Sprintf(`{"error":{"message":"Limit reached for model m on %s","type":"tokens","code":"rate_limit_exceeded"}}`, limit), headers...)
}

// failure returns the error that h gives to a client that neither waits nor retries.
func failure(t *testing.T, h handler) *openai.Error {
	t.Helper()
	client := serve(t, h).configured(t, openai.Config{Keys: []string{"secret"}, MaxWait: 1, MaxFailures: 1, MaxTokens: 100})
	reply, err := client.Complete(t.Context(), hello())
	e, ok := errors.AsType[*openai.Error](err)
	if !ok || reply.Attempts == 0 {
		t.Fatalf("got %v after %d attempts, want an *Error", err, reply.Attempts)
	}
	return e
}

func kinds(t *testing.T, want error, cases map[string]handler) {
	for name, h := range cases {
		t.Run(name, func(t *testing.T) {
			if err := failure(t, h); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}

func TestDailyCapsAreQuota(t *testing.T) {
	kinds(t, provider.ErrQuota, map[string]handler{
		"groq tokens":       groq(429, "tokens per day (TPD): Limit 100000, Used 99900, Requested 900. Please try again in 7m12s."),
		"groq requests":     groq(429, "requests per day (RPD): Limit 1000, Used 1000, Requested 1.", "Retry-After: 86"),
		"openrouter":        refuse(429, "Rate limit exceeded: free-models-per-day"),
		"openrouter source": respond(429, `{"error":{"code":429,"message":"Rate limit exceeded","metadata":{"limit_source":"openrouter_free_tier_daily"}}}`),
		"google":            google("65205s", "Day=20"),
		"google limit of 0": google("2s", "Minute=0"),
		"limit of 0":        refuse(429, "Quota exceeded for metric: requests, limit: 0, model: m. Please retry in 3.5s."),
		"cohere":            respond(429, `{"message":"You are using a Trial key, which is limited to 1000 API calls / month."}`),
	})
}

func TestShortLimitsAreNotQuota(t *testing.T) {
	kinds(t, provider.ErrRateLimit, map[string]handler{
		"google":           google("2.5s", "Minute=10"),
		"groq":             groq(429, "tokens per minute (TPM): Limit 6000, Used 5034, Requested 1443. Please try again in 4.77s."),
		"groq 413":         groq(413, "tokens per minute (TPM): Limit 6000, Used 5900, Requested 1443."),
		"mistral":          respond(429, `{"object":"error","message":"Rate limit exceeded","type":"rate_limited","param":null,"code":"1300"}`),
		"cohere":           respond(429, `{"message":"You are using a Trial key, which is limited to 20 API calls / minute."}`),
		"sarvam":           respond(503, `{"error":{"message":"Busy","code":"rate_limit_exceeded_error"}}`),
		"credit in flight": respond(402, `{"error":{"code":402,"message":"Wait","metadata":{"limit_source":"openrouter_in_flight_budget"}}}`, "Retry-After: 2"),
		"half a request":   refuse(429, "Rate limit: 0.5 requests per second"),
		"no body":          respond(429, ""),
	})
}

func TestSpentCreditIsQuota(t *testing.T) {
	kinds(t, provider.ErrQuota, map[string]handler{
		"openrouter":         respond(402, `{"error":{"code":402,"message":"Insufficient credits"}}`),
		"openrouter, little": refuse(402, "You requested up to 100 tokens, but can only afford 7."),
		"sarvam":             respond(429, `{"error":{"message":"No credits","code":"insufficient_quota_error"}}`),
		"openai":             respond(429, `{"error":{"message":"You exceeded your current quota","type":"insufficient_quota","code":"insufficient_quota"}}`),
	})
}

func TestRejectedKeys(t *testing.T) {
	kinds(t, provider.ErrAuth, map[string]handler{
		"401":    respond(401, "Unauthorized"),
		"sarvam": respond(403, `{"error":{"message":"Invalid credentials","code":"invalid_api_key_error"}}`),
		"google": respond(400, `[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT","details":[{"reason":"API_KEY_INVALID"}]}}]`),
	})
}

func TestOverflowInEveryWording(t *testing.T) {
	kinds(t, provider.ErrOverflow, map[string]handler{
		"openai":      respond(400, `{"error":{"message":"Too much.","code":"context_length_exceeded"}}`),
		"groq":        refuse(400, "Please reduce the length of the messages or completion."),
		"groq window": groq(413, "tokens per minute (TPM): Limit 6000, Requested 14810, please reduce your message size"),
		"openai 429":  groq(429, "tokens per min (TPM): Limit 30000, Requested 342389."),
		"google":      refuse(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."),
		"mistral":     respond(400, `{"object":"error","message":"Prompt contains 40000 tokens, too large for model with 32768 maximum context length"}`),
		"together":    refuse(403, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4097."),
		"cohere":      respond(400, `{"message":"too many tokens: total number of tokens in the prompt cannot exceed 4081"}`),
		"llama.cpp":   respond(500, `{"error":{"code":500,"message":"the request exceeds the available context size","type":"exceed_context_size_error"}}`),
		"anthropic":   refuse(400, "prompt is too long: 210000 tokens > 200000 maximum"),
		"upstream":    respond(400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"input is too long\"}}"}}}`),
		"proxy":       respond(413, "<html>Request Entity Too Large</html>"),
	})
}

func TestBadRequestsAreNotRetried(t *testing.T) {
	for name, h := range map[string]handler{
		"unknown model":  refuse(404, "The model m does not exist"),
		"moderation":     refuse(403, "Your input was flagged by moderation"),
		"tools":          refuse(400, "m does not support tools"),
		"field not ours": refuse(400, "temperature is not supported"),
	} {
		t.Run(name, func(t *testing.T) {
			reply, err := serve(t, h).client(t, "key-a", "key-b").Complete(t.Context(), hello())
			if !errors.Is(err, provider.ErrBadRequest) || reply.Attempts != 1 {
				t.Errorf("got %v after %d attempts", err, reply.Attempts)
			}
		})
	}
}

func TestErrorInsideSuccess(t *testing.T) {
	kinds(t, provider.ErrRateLimit, map[string]handler{
		"top level": respond(200, `{"error":{"code":429,"message":"Provider returned error"}}`),
		"in choice": respond(200, `{"choices":[{"message":{"content":"par"},"finish_reason":"error","error":{"code":"429","message":"Slow down"}}]}`),
		"in stream": events(delta(`{"content":"par"}`), `{"error":{"code":429,"message":"Slow down"}}`),
		"as event":  respond(200, "event: error\ndata: {\"code\":429,\"message\":\"Slow down\"}\n\n"),
	})
	kinds(t, provider.ErrTransient, map[string]handler{
		"null choices":     respond(200, `{"choices":null}`),
		"null choice":      respond(200, `{"choices":[null]}`),
		"null message":     respond(200, `{"choices":[{"message":null,"finish_reason":"stop"}]}`),
		"empty":            respond(200, " \n"),
		"page":             respond(200, "<html>Sign in to the network</html>"),
		"cut JSON":         respond(200, `{"choices":[{"message":{"content":"par`),
		"finish is error":  answer(`{"content":"par"}`, "error"),
		"cut stream":       events(delta(`{"content":"par"}`)),
		"stream of no use": events("[DONE]"),
	})
}

func TestErrorBodiesOfEveryShape(t *testing.T) {
	for body, want := range map[string]string{
		`[{"error":{"code":500,"message":"in an array"}}]`:                        "in an array",
		`{"error":"a string"}`:                                                    "a string",
		`{"error":{"code":"E1","message":"a string code"}}`:                       "a string code",
		`{"object":"error","message":"flat","code":1300}`:                         "flat",
		`{"message":{"detail":[{"loc":["body","top_k"],"msg":"not permitted"}]}}`: "top_k: not permitted",
		`{"unheard":"of"}`: `{"unheard":"of"}`,
		"<h1>Bad\n\x1b[31mgateway</h1>" + strings.Repeat("x", 1<<21):        "<h1>Bad [31mgateway</h1>xxx",
		strings.Repeat(`{"error":`, 5000) + "1" + strings.Repeat("}", 5000): `{"error":`,
		"": "Bad Gateway",
	} {
		err := failure(t, respond(502, body))
		contains(t, err, "HTTP 502")
		if contains(t, err, want); len(err.Error()) > 700 {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
	}
}

func TestWaitHintsInEveryUnit(t *testing.T) {
	now := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC) // the server's clock, which is wrong
	date, then := "Date: "+now.Format(http.TimeFormat), now.Add(40*time.Second)
	for name, c := range map[string]struct {
		h    handler
		want time.Duration
	}{
		"seconds":       {respond(429, "", "Retry-After: 40"), 40 * time.Second},
		"fraction":      {google("40.5s", "Minute=5"), 40500 * time.Millisecond},
		"milliseconds":  {respond(429, "", "Retry-After-Ms: 40000", "Retry-After: 99"), 40 * time.Second},
		"date":          {respond(429, "", date, "Retry-After: "+then.Format(http.TimeFormat)), 40 * time.Second},
		"together":      {respond(429, "", "X-Ratelimit-Reset: 40"), 40 * time.Second},
		"epoch":         {respond(429, "", date, fmt.Sprint("X-Ratelimit-Reset: ", then.Unix())), 40 * time.Second},
		"epoch in body": {respond(429, fmt.Sprintf(`{"error":{"metadata":{"headers":{"X-RateLimit-Reset":"%d"}}}}`, then.UnixMilli()), date), 40 * time.Second},
		"token window":  {respond(429, "", "X-Ratelimit-Reset-Requests: 9h", "X-Ratelimit-Remaining-Requests: 7", "X-Ratelimit-Reset-Tokens: 1m4.2s"), 64200 * time.Millisecond},
		"prose":         {refuse(429, "Please try again in 1m4.2s."), 64200 * time.Millisecond},
		"words":         {refuse(429, "Please retry after 40 seconds."), 40 * time.Second},
		"a day":         {respond(429, "", "Retry-After: 86400"), 24 * time.Hour},
		"on 503":        {respond(503, "", "Retry-After: 40"), 40 * time.Second},
		"nonsense":      {respond(429, "", "Retry-After: NaN", "X-Ratelimit-Reset: -3"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			if got := failure(t, c.h).RetryAfter; got > c.want || got < c.want-10*time.Second {
				t.Errorf("got %v, want %v less the time that has passed", got, c.want)
			}
		})
	}
}

func TestNoCredentialInErrorsOrReplies(t *testing.T) {
	s := serve(t, refuse(401, "Incorrect API key sk-first, sk-second, in-the-query or hunter22"))
	url := strings.Replace(s.URL, "://", "://me:hunter22@", 1) + "/v1?key=in-the-query"
	client := s.configured(t, openai.Config{URL: url, Keys: []string{"sk-first", "sk-second"}})
	reply, refused := client.Complete(t.Context(), hello())
	equal(t, "URL", s.last().url, "/v1/chat/completions?key=in-the-query")
	s.Close()
	_, unreachable := s.configured(t, openai.Config{URL: url}).Complete(t.Context(), hello())
	_, malformed := openai.New(openai.Config{Model: "m", URL: url, Keys: []string{"sk-first\nsk-second"}})
	text := fmt.Sprintf("%+v %+v %+v %+v %+v", reply, refused, unreachable, malformed, client)
	if malformed == nil || strings.Contains(text, "sk-") || strings.Contains(text, "hunter22") || strings.Contains(text, "in-the-query") {
		t.Error(text)
	}
}

func TestRedirectIsReportedNotFollowed(t *testing.T) {
	elsewhere := serve(t, say("ok"))
	contains(t, failure(t, respond(307, "", "Location: "+elsewhere.URL+"/v2")), "redirected to "+elsewhere.URL)
	equal(t, "requests elsewhere", len(elsewhere.requests()), 0)
}

func TestResponseSizeIsBounded(t *testing.T) {
	long := strings.Repeat("x", 5000)
	for _, h := range []handler{say(long), events(delta(`{"content":"` + long + `"}`)), respond(200, strings.Repeat(" ", 5000))} {
		reply, err := serve(t, h).configured(t, openai.Config{MaxResponseBytes: 1000}).Complete(t.Context(), hello())
		contains(t, err, "larger than the limit of 1000 bytes")
		equal(t, "attempts", reply.Attempts, 1)
	}
}
