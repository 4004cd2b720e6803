package provider

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"strings"
)

// cacheWriteFactor is what Anthropic and OpenAI charge for a write to their cache,
// as a multiple of plain input. A price that says nothing of writes must not take them
// for cheaper than that, or a limit on dollars would bind too late.
const cacheWriteFactor = 1.25

// A Price is in dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// Cached is the price of input that the provider had cached. If nil, it is Input.
	Cached *float64 `json:"cached,omitempty"`
	// CacheWrite is the price of input that the provider wrote to its cache. If nil, it
	// is 1.25 times Input.
	CacheWrite *float64 `json:"cache_write,omitempty"`
	// Long, if set, takes the place of this price for a long request.
	Long *LongPrice `json:"long,omitempty"`
}

// A LongPrice is the price of all the tokens of a request whose input is above some
// length. Its own Long may be a further tier.
type LongPrice struct {
	Above int `json:"above"`
	Price
}

// Cost returns the dollars that u comes to. It ignores Long, since u may be the sum of
// many short requests. [Prices.Usage] prices one reply at its tier.
func (p Price) Cost(u Usage) float64 {
	cached := min(u.Cached, u.Input)
	written := min(u.CacheWrite, u.Input-cached)
	return (float64(u.Input-cached-written)*p.Input +
		float64(cached)**cmp.Or(p.Cached, &p.Input) +
		float64(written)**cmp.Or(p.CacheWrite, new(cacheWriteFactor*p.Input)) +
		float64(u.Output)*p.Output) / 1e6
}

// tier returns the tier of p that the length of a reply's request falls in.
func (p Price) tier(reply Reply) Price {
	for p.Long != nil && reply.attemptInput() > p.Long.Above {
		p = p.Long.Price
	}
	return p
}

// Prices holds prices by the model's name, or by "model@host" for a model whose
// price differs between providers.
type Prices map[string]Price

// lookup returns the price of a model at a base URL, which may be empty.
func (p Prices) lookup(model, baseURL string) (Price, bool) {
	if u, err := url.Parse(baseURL); err == nil {
		if price, ok := p[model+"@"+u.Host]; ok {
			return price, true
		}
	}
	price, ok := p[model]
	return price, ok
}

// Usage returns the usage of a reply with the cost that [WithPrices] puts on it.
func (p Prices) Usage(reply Reply) Usage {
	u := reply.Usage
	// The user knows of discounts, free tiers and proxies, which we can only guess at.
	guessed := u.Local() || strings.HasPrefix(u.PricedBy, PricedByCatalogue) && !strings.Contains(u.PricedBy, sourceSeparator)
	if u.Dollars != nil && !guessed {
		return u
	}
	price, ok := p.lookup(reply.Model, reply.URL)
	if !ok && reply.AnsweredBy != "" {
		price, ok = p.lookup(reply.AnsweredBy, reply.URL)
	}
	if ok {
		u.Dollars, u.PricedBy = new(price.tier(reply).Cost(u)), PricedByFile
	}
	return u
}

// WithPrices returns a provider that puts a cost on p's replies. A cost that p reports
// itself is kept. One from the catalogue, or the zero cost of a local model, is
// replaced. The cost of a model without a price stays unknown. Wrap each provider of a
// [Fallback], so that each is charged at its own price.
func WithPrices(p Provider, prices Prices) Provider {
	prices = maps.Clone(prices)
	return wrap(func(ctx context.Context, req Request) (Reply, error) {
		reply, err := p.Complete(ctx, req)
		if reply.Usage.Dollars != nil && reply.Usage.PricedBy == "" {
			reply.Usage.PricedBy = PricedByProvider
		}
		reply.Usage = prices.Usage(reply)
		return reply, err
	}, p)
}
