package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/agentsmith/agentsmith/internal/textfile"
)

const (
	pricesVersion = 1
	maxPricesSize = 16 << 20
)

// A Price is in dollars for a million tokens.
type Price struct {
	Input, Output float64
	// Cached is the price of input that the provider had cached. If nil, it is Input.
	Cached *float64
}

// Cost returns the dollars that u comes to.
func (p Price) Cost(u Usage) float64 {
	cached := min(u.Cached, u.Input)
	return (float64(u.Input-cached)*p.Input + float64(cached)**cmp.Or(p.Cached, &p.Input) + float64(u.Output)*p.Output) / 1e6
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

// WithPrices returns a provider that puts a cost on p's replies. The provider's
// own figure wins, and the cost of a model without a price stays unknown. Wrap
// each provider of a [Fallback], so that each is charged at its own price.
func WithPrices(p Provider, prices Prices) Provider {
	prices = maps.Clone(prices)
	return wrap(func(ctx context.Context, req Request) (Reply, error) {
		reply, err := p.Complete(ctx, req)
		if price, ok := prices.lookup(reply.Model, reply.URL); ok && reply.Usage.Dollars == nil {
			reply.Usage.Dollars = new(price.Cost(reply.Usage))
		}
		return reply, err
	}, p)
}

// LoadPrices reads a price file, which may have comments and trailing commas:
//
//	{"version": 1, "models": {"some-model": {"input": 0.3, "output": 0.6, "cached": 0.15}}}
func LoadPrices(path string) (Prices, error) {
	data, err := textfile.Read(path, maxPricesSize)
	if err != nil {
		return nil, err
	}
	data, err = textfile.PlainJSON(path, data)
	if err != nil {
		return nil, err
	}
	var file struct {
		Version json.Number
		Models  map[string]map[string]json.RawMessage
	}
	err = json.Unmarshal(data, &file)
	// The version comes before the error, since a later one may have another form.
	if version, _ := file.Version.Float64(); version > pricesVersion {
		return nil, fmt.Errorf("%s: the price file has version %s, and this program reads up to %d", path, file.Version, pricesVersion)
	}
	if err != nil || len(file.Models) == 0 {
		return nil, fmt.Errorf(`%s: a price file has the form {"version": 1, "models": {"NAME": {"input": 0.3, "output": 0.6}}}`, path)
	}
	prices := Prices{}
	for _, model := range slices.Sorted(maps.Keys(file.Models)) {
		prices[model], err = readPrice(file.Models[model])
		if err != nil {
			line := textfile.Line(data, bytes.Index(data, []byte(`"`+model+`"`)))
			return nil, textfile.At(path, line, fmt.Errorf("model %q: %w", model, err))
		}
	}
	return prices, nil
}

// readPrice also takes a number in quotes. Its error names the first field at fault.
func readPrice(fields map[string]json.RawMessage) (p Price, err error) {
	read := func(name string) float64 {
		var number json.Number
		_ = json.Unmarshal(fields[name], &number) // what is no number stays empty
		dollars, bad := number.Float64()
		if err == nil && (bad != nil || dollars < 0) {
			err = fmt.Errorf("field %q must be the dollars for a million tokens, 0 or more", name)
		}
		return dollars
	}
	p.Input, p.Output = read("input"), read("output")
	if raw := fields["cached"]; raw != nil && string(raw) != "null" {
		p.Cached = new(read("cached"))
	}
	return p, err
}
