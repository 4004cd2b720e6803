package locate_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/internal/test/testimage"
	"github.com/agentsmith/agentsmith/internal/tokens"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/providertest"
)

const vague = "The shop charges a cent too much"

func TestExtract(t *testing.T) {
	index := build(t, shop)
	for _, reply := range []string{
		"round_half_even", "1. `money.round_half_even()` - it rounds up\n2. no_such_thing", `["shop/money.py:round_half_even"]`,
		"<think>\nCart.add\n</think>\n```\n- def round_half_even(amount):\n```", "I would look at `round_half_even` first.", "**round_half_even**\r\n",
	} {
		found := find(t, locate.Locator{Mode: locate.Extract, Provider: providertest.New(reply)}, index, vague)
		if best := found.Symbols[0]; best.Name != "round_half_even" || best.Why[0] != "named by the model" || found.Fallbacks != 0 || found.Usage.Input == 0 {
			t.Errorf("reply %q gave %d fallbacks and\n%s", reply, found.Fallbacks, found)
		}
	}
	found := find(t, locate.Locator{Mode: locate.Extract, Provider: providertest.New("stock/store.go")}, index, "zebra")
	if found.Files[0].Path != "server/stock/store.go" {
		t.Errorf("a named file gave %+v", found.Files)
	}
}

func TestRerank(t *testing.T) {
	index := build(t, shop)
	plain := names(find(t, locate.Locator{}, index, vague))
	want := slices.Concat([]string{plain[4], plain[1], plain[0]}, plain[2:4], plain[5:])
	for _, reply := range []string{
		"[5, 2]", "5, 2", "5\n2\n", "[5] > [2]", "```json\n[\"5\", \"2\", \"5\", \"99\", \"0\"]\n```",
		"<think>[1, 3]</think>Line 7 of [5] is wrong, and so is [2].", "Not [1, 3] after all, but:\n[5, 2]",
	} {
		found := find(t, locate.Locator{Mode: locate.Rerank, Provider: providertest.New(reply)}, index, vague)
		if !slices.Equal(names(found), want) || found.Fallbacks != 0 || found.Files[0].Path != found.Symbols[0].Path {
			t.Errorf("reply %q gave %q, want %q", reply, names(found), want)
		}
	}
}

func TestUnusableRepliesFallBack(t *testing.T) {
	index := build(t, shop)
	want := names(find(t, locate.Locator{}, index, vague))
	cut := func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "Cart.add\n[5, 2]"}, Finish: provider.FinishLength}, nil
	}
	for _, model := range []*providertest.Script{
		providertest.New("", ""), providertest.New("I cannot add up the total.", "It takes 2 steps."),
		providertest.New("no_such_thing", "[99, 0]"), providertest.New().Then(cut).Then(cut),
	} {
		found := find(t, locate.Locator{Mode: locate.ExtractRerank, Provider: model}, index, vague)
		if !slices.Equal(names(found), want) || found.Fallbacks != 2 {
			t.Errorf("replies %+v gave %d fallbacks and %q", found.Steps, found.Fallbacks, names(found))
		}
	}
}

func TestAFailedRequestIsNoFallback(t *testing.T) {
	found, err := locate.Locator{Mode: locate.ExtractRerank, Provider: providertest.New("Cart.add")}.Locate(t.Context(), build(t, shop), vague)
	if !errors.Is(err, providertest.ErrExhausted) || found.Usage.Input == 0 || found.Fallbacks != 0 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestPromptsFitTheLimits(t *testing.T) {
	model := providertest.New("Cart.add", "[1]")
	l := locate.Locator{Mode: locate.ExtractRerank, Provider: model, Limits: agent.Limits{InputTokens: 2400, OutputTokens: 100}}
	find(t, l, build(t, shop), strings.Repeat(vague+".\n", 5000))
	for _, req := range model.Requests() {
		if n := tokens.Estimate(req.Messages[0].Text); n > 1200 || n < 400 || req.MaxTokens != 50 {
			t.Errorf("a request has %d tokens and allows %d", n, req.MaxTokens)
		}
	}
}

func TestAReplyMayBeLongerThanTheDefault(t *testing.T) {
	model := providertest.New("[1]")
	find(t, locate.Locator{Mode: locate.Rerank, Provider: model, Limits: agent.Limits{ReplyTokens: 9000}}, build(t, shop), vague)
	if got := model.Requests()[0].MaxTokens; got != 9000 {
		t.Errorf("the request allows %d tokens", got)
	}
}

func TestSpentLimitsSkipReranking(t *testing.T) {
	costly := func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{Message: provider.Message{Text: "Cart.add"}, Usage: provider.Usage{Input: 1, Dollars: new(2.0)}}, nil
	}
	for _, limits := range []agent.Limits{{Steps: 1}, {Dollars: 1}} {
		l := locate.Locator{Mode: locate.ExtractRerank, Provider: provider.Func(costly), Limits: limits}
		if found := find(t, l, build(t, shop), vague); len(found.Steps) != 1 || len(found.Warnings) != 1 {
			t.Errorf("%+v gave %d replies and warnings %q", limits, len(found.Steps), found.Warnings)
		}
	}
}

// synonyms embeds texts about rounding and cents alike, and counts its texts.
type synonyms struct{ texts int }

func (s *synonyms) Embed(_ context.Context, req provider.EmbedRequest) (out provider.Embeddings, _ error) {
	for _, text := range req.Texts {
		vector := []float32{0, 1}
		if strings.Contains(text, "a cent") || strings.Contains(text, "def round") {
			vector = []float32{1, 0}
		}
		out.Vectors, s.texts, out.Usage.Input = append(out.Vectors, vector), s.texts+1, out.Usage.Input+1
	}
	return out, nil
}

func TestDense(t *testing.T) {
	index, embedder := build(t, shop), new(synonyms)
	if best := find(t, locate.Locator{}, index, vague).Symbols[0]; best.Name == "round_half_even" {
		t.Fatal("words alone find the function")
	}
	l := locate.Locator{Mode: locate.Dense, Embedder: locate.RememberEmbeddings(embedder)}
	found := find(t, l, index, vague)
	if best := found.Symbols[0]; best.Name != "round_half_even" || best.Why[0] != "near the issue in meaning" || found.Usage.Input != embedder.texts {
		t.Errorf("got %+v and\n%s", found.Usage, found)
	}
	if again := find(t, l, index, vague+"!"); again.Usage.Input != 1 || !slices.Equal(names(again), names(found)) {
		t.Errorf("a second issue embedded %d texts and gave %q", again.Usage.Input, names(again))
	}
}

func TestRequestsShareTheCallersBudget(t *testing.T) {
	budget := agent.Budget{Limits: agent.Limits{InputTokens: 200}}
	ctx, cancel := budget.Start(t.Context())
	defer cancel()
	found, err := locate.Locator{Mode: locate.ExtractRerank, Provider: providertest.New("Cart.add", "[1]")}.Locate(ctx, build(t, shop), vague)
	if err != nil || len(found.Steps) != 1 || len(found.Warnings) != 1 || len(found.Symbols) == 0 || budget.Usage().Input != found.Usage.Input {
		t.Errorf("got %d replies, warnings %q, %v; the budget counted %+v", len(found.Steps), found.Warnings, err, budget.Usage())
	}
}

func TestEachRequestHasTheImagesWithinItsTokens(t *testing.T) {
	model := providertest.New("round_half_even", "[2, 1]")
	l := locate.Locator{Mode: locate.ExtractRerank, Provider: model, Limits: agent.Limits{InputTokens: 3000}}
	l.Images = []provider.Image{testimage.New("receipt", 4000, 750)} // 1,000 tokens, once it is scaled
	found := find(t, l, build(t, shop), strings.Repeat(vague+". ", 500))
	for _, req := range model.Requests() {
		if len(req.Messages[0].Images) != 1 || found.Usage.Input > 3000 || found.Usage.Input < 2000 {
			t.Errorf("%d images, and %d tokens in all", len(req.Messages[0].Images), found.Usage.Input)
		}
	}
}
