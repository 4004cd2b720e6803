package models

import (
	"cmp"
	"maps"
	"net/netip"
	"strings"

	"github.com/agentsmith/agentsmith/internal/catalogue"
	"github.com/agentsmith/agentsmith/provider"
)

// priced returns p, which asks t, with a cost on its replies and with what else the
// catalogue knows of its model.
func (s *Source) priced(p provider.Provider, t target) provider.Provider {
	return provider.WithPrices(newListed(p, t, builtIn()), s.pricesFor(t))
}

// pricesFor returns the user's prices, in which t may also stand as it is named on the
// command line, or at its seller's host although a proxy is asked. If those were passed
// over, the list price would take their place.
func (s *Source) pricesFor(t target) provider.Prices {
	if len(s.Prices) == 0 {
		return nil
	}
	seller := t.seller()
	names := []string{t.preset + ":" + t.model, seller + ":" + t.model}
	if seller == "google" {
		names = append(names, "gemini:"+t.model)
	}
	for _, p := range catalogue.Providers() {
		for _, host := range p.Hosts {
			if p.Name == seller {
				names = append(names, t.model+"@"+host)
			}
		}
	}
	for _, name := range names {
		if price, ok := s.Prices[name]; ok {
			prices := maps.Clone(s.Prices)
			prices[t.model] = price // over which an entry for its very host still wins
			return prices
		}
	}
	return s.Prices
}

// Pricer returns a function that prices a call that was made earlier, by its model, its
// URL and its usage. It fills in a cost that is unknown, and [Source.Prices] also
// replace one from the catalogue. The spec is the PROVIDER:MODEL under which the model
// was asked, which a reply does not keep, or "" if that is not known.
func (s *Source) Pricer() func(spec string, reply provider.Reply) provider.Usage {
	c := builtIn()
	return func(spec string, reply provider.Reply) provider.Usage {
		// Whether the call had a key is not kept. Ollama's port is the sign that is left.
		t := target{model: reply.Model, url: reply.URL, byURL: true, keyed: !strings.Contains(reply.URL, ":11434/")}
		reply.Usage = t.usage(c, reply)
		if spec != reply.Model { // which is a plain name at a URL, even with a colon in it
			preset, _, _ := strings.Cut(spec, ":")
			t.preset = strings.ToLower(strings.TrimSpace(preset))
		}
		return s.pricesFor(t).Usage(reply)
	}
}

// usage returns that of a reply from t, with the cost that follows from c or from
// where t runs, unless it has one.
func (t target) usage(c catalogue.Catalogue, reply provider.Reply) provider.Usage {
	u := reply.Usage
	if u.Dollars != nil {
		return u
	}
	switch seller := t.seller(); {
	case seller != "":
		if price := listPrice(c, seller, t.model, reply.AnsweredBy); price != nil {
			u = provider.Prices{reply.Model: *price}.Usage(reply)
			u.PricedBy = provider.PricedByCatalogue + " " + c.Date
		}
	case !t.local():
	case !t.byURL && (t.preset == "ollama" || t.preset == "llamacpp"):
		u.Dollars, u.PricedBy = new(0.0), provider.PricedByLocal
	case !t.keyed:
		// It may be a proxy that holds the key itself, so a cap on dollars must not
		// take it for free.
		u.PricedBy = provider.PricedByLocal
	}
	return u
}

// listPrice returns the price of the model that was asked for, or nil. That of the one
// that answered serves where there is none, and for an alias, which may have moved.
// Otherwise it must not: a dearer "-fast" offer may answer under the plain name.
func listPrice(c catalogue.Catalogue, seller, asked, answered string) *provider.Price {
	first, second := find(c, seller, asked).Price, find(c, seller, answered).Price
	if strings.HasSuffix(asked, "-latest") {
		first, second = second, first
	}
	if price := cmp.Or(first, second); price != nil {
		return new(withoutSurcharge(*price))
	}
	return nil
}

// withoutSurcharge returns p with writes to the cache as plain input, unless it prices
// them. Unlike a user's file, the catalogue names a surcharge wherever there is one.
func withoutSurcharge(p provider.Price) provider.Price {
	p.CacheWrite = cmp.Or(p.CacheWrite, new(p.Input))
	if p.Long != nil {
		p.Long = &provider.LongPrice{Above: p.Long.Above, Price: withoutSurcharge(p.Long.Price)}
	}
	return p
}

// local reports whether t is on this machine, for all that its URL and its name show.
func (t target) local() bool {
	if strings.HasSuffix(t.model, ":cloud") || strings.HasSuffix(t.model, "-cloud") { // Ollama passes these on to its own service
		return false
	}
	host := t.host()
	address, _ := netip.ParseAddr(host) // a name is no loopback address
	// Servers that listen on 0.0.0.0 print it as their address, and a request to it stays here.
	return host == "localhost" || address.IsLoopback() || address.IsUnspecified()
}
