package cli

import (
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
)

// Named returns the models as [ModelFlags.Models] names them, but without
// providers, for a program that calls none and so needs no keys.
func (f *ModelFlags) Named() ([]bench.Model, error) {
	if f.replay != "" || !f.Given() || (f.url == "") != (len(f.names) == 0) {
		return f.Models()
	}
	var models []bench.Model
	for _, name := range slices.Concat(f.specs, f.names) {
		models = append(models, bench.Model{Name: strings.Join(append([]string{name}, f.fallbacks...), "|")})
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
