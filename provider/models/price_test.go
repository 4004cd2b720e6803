package models

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/catalogue"
	"github.com/agentsmith/agentsmith/internal/test/testenv"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

// small is a catalogue that no renewal changes.
func small(t *testing.T) catalogue.Catalogue {
	c, err := catalogue.Parse([]byte(`{"version":1,"date":"2021-01-01"}
{"provider":"openai","name":"m","price":{"input":1,"output":5,"long":{"above":1000000,"input":2,"output":5}},"max_input":9000}
{"provider":"openai","name":"m-latest","price":{"input":3,"output":5}}
{"provider":"openai","name":"m-fast","price":{"input":4,"output":5},"retired":"2999-01-01"}
{"provider":"openai","name":"old","images":false,"retired":"2020-01-01","successor":"m"}
{"provider":"google","name":"m","price":{"input":6,"output":5}}
{"provider":"deepseek","name":"m","price":{"input":7,"output":5}}`))
	testenv.Check(t, err)
	return c
}

func cost(u provider.Usage) string {
	if u.Dollars == nil {
		return strings.TrimSpace("unknown " + u.PricedBy)
	}
	return fmt.Sprintf("%.6g %s", *u.Dollars, u.PricedBy)
}

func hello() provider.Request {
	return provider.Request{Messages: []provider.Message{{Role: provider.RoleUser, Text: "Hello"}}}
}

func TestAPriceUnderAnyOfAModelsNames(t *testing.T) {
	proxied := target{preset: "groq", model: "a/m", url: "http://proxy/v1"}
	for name, want := range map[string]string{
		"a/m": "1 file", "groq:a/m": "1 file", "a/m@api.groq.com": "1 file", "a/m@proxy": "1 file", "together:a/m": "unknown", "a/m@api.together.ai": "unknown",
	} {
		s := &Source{Prices: provider.Prices{name: {Input: 1}}}
		if got := cost(s.pricesFor(proxied).Usage(provider.Reply{Model: proxied.model, URL: proxied.url, Usage: provider.Usage{Input: 1e6}})); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestWhoIsPricedHow(t *testing.T) {
	const here, lab, listed = "http://127.0.0.1:9/v1", "https://lab.example/v1", " catalogue 2021-01-01"
	for _, c := range []struct {
		target
		answeredBy, want string
	}{
		{target{preset: "openai", model: "m", url: here, keyed: true}, "", "1" + listed},
		{target{preset: "openai", model: "m", url: "https://api.deepseek.com/v1"}, "", "7" + listed},
		{target{model: "m", url: "https://API.deepseek.com:443/v1", byURL: true}, "", "7" + listed},
		{target{preset: "google", model: "models/m", url: lab}, "", "6" + listed},
		{target{preset: "openai", model: "alias", url: lab}, "m", "1" + listed},
		{target{preset: "openai", model: "m-latest", url: lab}, "m", "1" + listed},
		{target{preset: "openai", model: "m-latest", url: lab}, "newer", "3" + listed},
		{target{preset: "openai", model: "m-fast", url: lab}, "m", "4" + listed},
		{target{preset: "openai", model: "other", url: here}, "", "unknown"},
		{target{preset: "deepseek", model: "m", url: lab}, "", "unknown"}, // an alias, whatever it is called
		{target{model: "m", url: "https://api.openai.com.lab.example/v1"}, "", "unknown"},

		{target{preset: "ollama", model: "m", url: "http://localhost:11434/v1"}, "", "0 local"},
		{target{preset: "llamacpp", model: "m", url: "http://[::1]:9/v1", keyed: true}, "", "0 local"},
		{target{preset: "ollama", model: "m:120b-cloud", url: here}, "", "unknown"},
		{target{preset: "ollama", model: "m:cloud", url: here}, "", "unknown"},
		{target{preset: "ollama", model: "m", url: lab}, "", "unknown"},
		{target{preset: "llamacpp", model: "m", url: "http://localhost:8080/v1", byURL: true}, "", "unknown local"},
		{target{preset: "mine", model: "m", url: here}, "", "unknown local"},
		{target{model: "m", url: here, byURL: true, keyed: true}, "", "unknown"},
	} {
		reply := provider.Reply{AnsweredBy: c.answeredBy, Usage: provider.Usage{Input: 1e6, CacheWrite: 5e5}}
		if got := cost(c.usage(small(t), reply)); got != c.want {
			t.Errorf("%+v: got %s, want %s", c, got, c.want)
		}
	}
}

// serve answers chat and embedding requests with a million tokens of input.
func serve(t *testing.T, moreUsage string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], "data": [{"embedding": [1]}],
			"usage": {"prompt_tokens": 1000000, "completion_tokens": 1%s}}`, moreUsage)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

func TestTheOrderOfPrices(t *testing.T) {
	plain, billing := serve(t, ""), serve(t, `, "cost": 0.5`)
	hosted := hostedPresets()[0].Model
	mine := provider.Prices{hosted: {Input: 9}}
	for _, c := range []struct {
		model, url string
		prices     provider.Prices
		want       string
	}{
		{"groq", "", nil, " catalogue " + builtIn().Date},
		{"groq", "", mine, "9 file"},
		{"openrouter:" + hosted, "", mine, "0.5 provider"},
		{"llamacpp:" + hosted, "", nil, "0 local"},
		{"llamacpp:" + hosted, "", mine, "9 file"},
		{hosted, plain, nil, "unknown local"},
		{hosted, plain, mine, "9 file"},
	} {
		source := Source{Prices: c.prices, Env: openai.Env{Vars: []string{
			"GROQ_API_KEY=k", "GROQ_BASE_URL=" + plain, "OPENROUTER_API_KEY=k", "OPENROUTER_BASE_URL=" + billing, "LLAMACPP_BASE_URL=" + plain,
		}}}
		model, err := source.Provider(c.model, c.url)
		testenv.Check(t, err)
		reply, err := model.Complete(t.Context(), hello())
		testenv.Check(t, err)
		embedder, err := source.Embedder(c.model, c.url)
		testenv.Check(t, err)
		vectors, err := embedder.Embed(t.Context(), provider.EmbedRequest{Texts: []string{"a"}})
		testenv.Check(t, err)
		if !strings.HasSuffix(cost(reply.Usage), c.want) || !strings.HasSuffix(cost(vectors.Usage), c.want) {
			t.Errorf("%+v: got %s, and %s for vectors", c, cost(reply.Usage), cost(vectors.Usage))
		}
	}
}

func TestRetriesDoNotMakeARequestLong(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		choices := `{"message": {"content": "Hi"}, "finish_reason": "stop"}`
		if requests.Add(1) == 1 {
			choices = ""
		}
		_, _ = io.WriteString(w, `{"choices": [`+choices+`], "usage": {"prompt_tokens": 600000, "completion_tokens": 100000}}`)
	}))
	defer server.Close()
	client, err := openai.New(openai.Config{Model: "m", URL: server.URL, Backoff: 1})
	testenv.Check(t, err)
	reply, err := newListed(client, target{preset: "openai", model: "m"}, small(t)).Complete(t.Context(), hello())
	if got := cost(reply.Usage); err != nil || got != "2.2 catalogue 2021-01-01" {
		t.Errorf("%d tokens cost %s: %v", reply.Usage.Input, got, err)
	}
}

func TestContextSize(t *testing.T) {
	for told, want := range map[int]int{0: 9000, 4096: 4096} {
		full := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
			return provider.Reply{ContextTokens: told}, provider.ErrOverflow
		})
		reply, err := newListed(full, target{preset: "openai", model: "m"}, small(t)).Complete(t.Context(), hello())
		if reply.ContextTokens != want || !errors.Is(err, provider.ErrOverflow) {
			t.Errorf("told %d: %d, %v", told, reply.ContextTokens, err)
		}
	}
}

func TestOnlyAModelKnownToBeBlindLosesItsImages(t *testing.T) {
	echo := provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: req.Messages[0]}, nil
	})
	req := hello()
	req.Messages[0].Images = []provider.Image{{Name: "chart.png"}}
	for model, blind := range map[string]bool{"old": true, "m": false, "other": false} {
		reply, _ := newListed(echo, target{preset: "openai", model: model}, small(t)).Complete(t.Context(), req)
		told := strings.Contains(reply.Message.Text, "chart.png") && strings.Contains(fmt.Sprint(reply.Warnings), "cannot see")
		if told != blind || (len(reply.Message.Images) == 0) != blind || len(req.Messages[0].Images) != 1 {
			t.Errorf("%s got %+v", model, reply)
		}
	}
}

func TestARetiredModelIsAskedAndItsSuccessorNamed(t *testing.T) {
	const notice = "lists old as retired since 2020-01-01, and its successor is m"
	for model, want := range map[string][]string{"old": {notice, "!retired"}, "m-fast": {"!retired"}} {
		p := newListed(providertest.New("a", "b"), target{preset: "openai", model: model}, small(t))
		for _, each := range want {
			reply, err := p.Complete(t.Context(), hello())
			testenv.Check(t, err)
			testrepo.Contains(t, fmt.Sprint(reply.Warnings), each)
		}
	}
	gone := provider.Func(func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, &provider.Error{Kind: provider.ErrBadRequest, Status: 404, Message: "no such model"}
	})
	_, err := newListed(gone, target{preset: "openai", model: "old"}, small(t)).Complete(t.Context(), hello())
	if _, ok := errors.AsType[*provider.Error](err); !ok || !strings.Contains(err.Error(), notice) {
		t.Error(err)
	}
}

func TestPricingStoredCalls(t *testing.T) {
	preset := hostedPresets()[0]
	price := (&Source{Prices: provider.Prices{"mine": {Input: 9}}}).Pricer()
	unknown, stored := provider.Usage{Input: 1e6}, provider.Usage{Input: 1e6, Dollars: new(2.0), PricedBy: "catalogue 2020-01-01"}
	for _, c := range []struct {
		model, url string
		usage      provider.Usage
		want       string
	}{
		{preset.Model, preset.URL, unknown, " catalogue " + builtIn().Date},
		{preset.Model, preset.URL, stored, "2 catalogue 2020-01-01"},
		{"mine", preset.URL, stored, "9 file"},
		{"mine", preset.URL, provider.Usage{Input: 1e6, Dollars: new(2.0)}, "2 "},
		{preset.Model, "http://127.0.0.1:9/v1", unknown, "unknown"},
		{"m", "http://localhost:11434/v1", unknown, "unknown local"},
	} {
		if got := cost(price("", provider.Reply{Model: c.model, URL: c.url, Usage: c.usage})); !strings.HasSuffix(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

// A limit foresees a request at the average price of a token, which caching makes a
// small part of the list price. The run must still end close to its limit.
func TestALimitOnCostWhenMostInputIsCached(t *testing.T) {
	for _, input := range []float64{1, 2, 8} {
		c := catalogue.Catalogue{Models: []catalogue.Model{{Provider: "openai", Name: "m",
			Price: &provider.Price{Input: input, Output: 5 * input, Cached: new(input / 20), CacheWrite: new(1.25 * input)}}}}
		cached, req := 0, hello()
		model := newListed(provider.Func(func(_ context.Context, req provider.Request) (provider.Reply, error) {
			u := provider.Usage{Input: len(req.Messages[0].Text) / 4, Cached: cached, Output: min(600, req.MaxTokens)}
			u.CacheWrite, cached = u.Input-cached, u.Input
			return provider.Reply{Usage: u}, nil
		}), target{preset: "openai", model: "m"}, c)
		budget := agent.Budget{Limits: agent.Limits{Dollars: 3, WaiveUnpriced: true, ReplyTokens: 16000}}
		ctx, cancel := budget.Start(t.Context())
		var err error
		for steps := 0; err == nil && steps < 500; steps++ {
			req.Messages[0].Text += strings.Repeat("two ", 2000)
			_, err = agent.Complete(ctx, model, req)
		}
		cancel()
		if spent := *budget.Usage().Dollars; !errors.Is(err, agent.ErrNoAnswer) || spent < 2.8 || spent > 3.05 {
			t.Errorf("at $%v: $%.3f was spent: %v", input, spent, err)
		}
	}
}
