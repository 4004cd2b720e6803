package openai_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// A flakyModel calls the tool double twice and then answers. It fails 30% of
// requests, and keeps its own count of what it served.
type flakyModel struct {
	mu                              sync.Mutex
	random                          *rand.Rand
	requests, failed, input, output int
}

func (m *flakyModel) serve(w http.ResponseWriter, r seen) {
	m.mu.Lock()
	m.requests++
	fault, input, output := m.random.IntN(40), 50+m.random.IntN(50), 1+m.random.IntN(20)
	if fault < 12 {
		m.failed++
	}
	if fault >= 10 { // the last two faults come after the model has worked
		m.input, m.output = m.input+input, m.output+output
	}
	m.mu.Unlock()
	usage := fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d}`, input, output)
	faults := []handler{
		refuse(500, "Oops"), respond(502, "<html>Bad gateway</html>"), refuse(503, "Busy", "Retry-After: 0.01"),
		groq(429, "tokens per minute (TPM): Limit 6000, Used 5034, Requested 1443. Please try again in 12ms."),
		google("0.01s", "Minute=5"), respond(429, `{"message":"Slow down"}`),
		respond(200, `{"choices":null}`), respond(200, `{"error":{"code":429,"message":"Upstream"}}`), respond(200, `{"choices":[{"mess`),
		func(http.ResponseWriter, seen) { panic(http.ErrAbortHandler) },
		respond(200, `{"choices":[{"error":{"code":502,"message":"Upstream"}}],`+usage+`}`),
		events(delta(`{"content":"Let me"}`), `{"choices":[],`+usage+`}`),
	}
	if fault < len(faults) {
		faults[fault](w, r)
		return
	}
	messages := r.body["messages"].([]any)
	words := strings.Fields(messages[len(messages)-1].(map[string]any)["content"].(string))
	call := `{"name": "double", "arguments": {"n": ` + words[len(words)-1] + `}}`
	if len(messages) >= 6 {
		call = `{"name": "final_answer", "arguments": {"answer": ` + words[len(words)-1] + `}}`
	}
	if message := fmt.Sprintf(`{"content":%q}`, call); r.body["stream"] == true {
		events(delta(message), finished, `{"choices":[],`+usage+`}`, "[DONE]")(w, r)
	} else {
		respond(200, `{"choices":[{"message":`+message+`,"finish_reason":"stop"}],`+usage+`}`)(w, r)
	}
}

func TestConcurrentRunsFinishAndTotalsMatchTheServer(t *testing.T) {
	model := &flakyModel{random: rand.New(rand.NewPCG(1, 2))}
	s := serve(t, model.serve)
	double := agent.NewTool("double", "Doubles n.", func(_ context.Context, in struct {
		N int `json:"n"`
	}) (int, error) {
		return 2 * in.N, nil
	})
	runner := agent.Runner{Provider: s.client(t, "key-a", "key-b", "key-c"), Tools: []agent.Tool{double}}
	results := make([]agent.Result, 200)
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() {
			runner := runner
			if i%2 == 0 {
				runner.Hooks.OnDelta = func(context.Context, provider.Delta) {}
			}
			var err error
			if results[i], err = runner.Run(t.Context(), agent.Task{Prompt: fmt.Sprint("Quadruple ", i+1)}); err != nil {
				t.Errorf("task %d: %v", i, err)
			}
		})
	}
	wg.Wait()
	var usage provider.Usage
	requests := 0
	for i, result := range results {
		equal(t, "answer", string(result.Answer), fmt.Sprint(4*(i+1)))
		usage, requests = usage.Add(result.Usage), requests+result.Requests
	}
	equal(t, "requests", requests, model.requests)
	equal(t, "usage", usage, provider.Usage{Input: model.input, Output: model.output})
	t.Logf("%d requests, %d failed, %d tokens in, %d out", requests, model.failed, usage.Input, usage.Output)
}

// stalling writes start, then drip again and again until the client has gone.
func stalling(t *testing.T, status int, start, drip string) string {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if status != 0 {
			w.WriteHeader(status)
			fmt.Fprint(w, start)
		}
		for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			if r.Context().Err() != nil {
				return
			}
			if status != 0 {
				fmt.Fprint(w, drip)
				w.(http.Flusher).Flush()
			}
		}
		t.Error("the client was still there after a minute")
	}))
	t.Cleanup(s.Close)
	return s.URL
}

func TestRunEndsAtItsDeadline(t *testing.T) {
	for name, url := range map[string]string{
		"hangs":          stalling(t, 0, "", ""),
		"drips space":    stalling(t, 200, "", " "),
		"drips JSON":     stalling(t, 200, `{"choices":[{"message":{"content":"`, "x"),
		"drips comments": stalling(t, 200, "", ": wait\n\n"),
		"drips tokens":   stalling(t, 200, "", "data: "+delta(`{"content":"x"}`)+"\n\n"),
		"drips an error": stalling(t, 500, "", "x"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runner := agent.Runner{Provider: must(openai.New(openai.Config{Model: "m", URL: url})), Limits: agent.Limits{Time: time.Second}}
			result, err := runner.Run(t.Context(), agent.Task{Prompt: "Hello."})
			if result.Stop != agent.StopTime || !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("stopped for %s: %v", result.Stop, err)
			}
		})
	}
}

func TestRunDoesNotSitOutAnHoursWait(t *testing.T) {
	s := serve(t, refuse(429, "Slow down", "Retry-After: 3600"))
	runner := agent.Runner{Provider: s.client(t, "key"), Limits: agent.Limits{Time: time.Minute}}
	result, err := runner.Run(t.Context(), agent.Task{Prompt: "Hello."})
	if result.Stop != agent.StopProvider || !errors.Is(err, provider.ErrRateLimit) || result.Waited != 0 {
		t.Errorf("stopped for %s after waiting %v: %v", result.Stop, result.Waited, err)
	}
}

func TestRunShrinksItsHistoryAfterAnOverflow(t *testing.T) {
	long := agent.NewTool("long", "Returns much text.", func(context.Context, struct{}) (string, error) { return strings.Repeat("word ", 2000), nil })
	s := serve(t, say(`{"name": "long"}`), say(`Again. {"name": "long"}`), refuse(400, "prompt is too long"), say("Final Answer: done"))
	if _, err := (agent.Runner{Provider: s.client(t), Tools: []agent.Tool{long}}).Run(t.Context(), agent.Task{Prompt: "The task."}); err != nil {
		t.Fatal(err)
	}
	refused, accepted := s.requests()[2], s.requests()[3]
	if len(accepted.raw) >= len(refused.raw) {
		t.Errorf("sent %d bytes after %d were refused", len(accepted.raw), len(refused.raw))
	}
	messages := accepted.body["messages"].([]any)
	equal(t, "system prompt", messages[0], refused.body["messages"].([]any)[0])
	contains(t, messages[1].(map[string]any)["content"].(string), "The task.")
}

func TestRunGivesUpOnEmptyReplies(t *testing.T) {
	result, _ := agent.Runner{Provider: serve(t, answer(`{"content":null}`, "length")).client(t)}.Run(t.Context(), agent.Task{Prompt: "Hello."})
	equal(t, "stop", result.Stop, agent.StopUnusable)
}
