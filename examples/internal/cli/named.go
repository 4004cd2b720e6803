package cli

import (
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// Named returns the models as [ModelFlags.Models] names them, but without
// providers, for a program that calls none and so needs no keys.
func (f *ModelFlags) Named() ([]bench.Model, error) {
	if f.replay != "" || !f.Given() || (f.url == "") != (len(f.names) == 0) {
		return f.Models()
	}
	var models []bench.Model
	for i, name := range slices.Concat(f.specs, f.names) {
		var url string
		if i < len(f.specs) {
			url, _ = f.providers().URL(name) // an alias may be known to the workers alone
		} else if client, err := f.providers().FromURL(name, f.url); err == nil {
			url = client.URL()
		} else if client, err := openai.New(openai.Config{Model: name, URL: f.url}); err != nil {
			return nil, err
		} else {
			url = client.URL()
		}
		urls := []string{url}
		for _, spec := range f.fallbacks {
			url, _ = f.providers().URL(spec)
			urls = append(urls, url)
		}
		if slices.Contains(urls, "") {
			urls = nil
		}
		models = append(models, bench.Model{Name: strings.Join(append([]string{name}, f.fallbacks...), "|"), Endpoint: strings.Join(urls, "|")})
	}
	return models, nil
}

// Prices returns those of --prices, or nil.
func (f *ModelFlags) Prices() (provider.Prices, error) {
	if f.prices == "" {
		return nil, nil
	}
	return provider.LoadPrices(f.prices)
}
