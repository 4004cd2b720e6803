// Package models turns the names that people give to models, such as
// "ollama:qwen2.5-coder", into providers with prices and fallbacks. It also reads
// keys from a .env file, and finds a model for a user who has named none.
//
// It chooses the protocol: Anthropic's Messages for "anthropic:", OpenAI's Responses
// for "openai:", and chat completions for the rest. A URL that ends in /messages,
// /responses or /chat/completions chooses for itself.
package models

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// FromEnv returns the model that a spec of the form PROVIDER:MODEL names, with the keys
// in the process's environment and a cost on its replies.
func FromEnv(spec string) (provider.Provider, error) { return new(Source).Provider(spec, "") }

// A Source makes providers. Its methods take a model as PROVIDER:MODEL with an
// empty url, or as the plain name of a model at a base URL.
//
// The zero value takes its keys from the process's environment. A Source must not be
// copied, since its providers share what they learn of those keys.
type Source struct {
	// Env has the keys and the aliases. For those of a .env, see [ReadDotenv].
	Env openai.Env
	// Fallbacks, each a PROVIDER:MODEL, are asked in turn when a model fails.
	Fallbacks []string
	// Prices win over those of the catalogue, but not over a cost that a provider reports.
	Prices provider.Prices
}

// chatClient returns the model's client for chat completions, which also embeds.
func (s *Source) chatClient(model, url string) (*openai.Client, error) {
	if url == "" {
		return s.Env.FromSpec(model)
	}
	return s.Env.FromURL(model, url)
}

// Provider returns the model with its prices and its fallbacks.
func (s *Source) Provider(model, url string) (provider.Provider, error) {
	var chain []provider.Provider
	var faults []error // all of them, so that one try names every missing key
	for _, name := range s.chain(model) {
		client, target, err := s.open(name, url)
		if err != nil {
			faults = append(faults, err)
		} else {
			chain = append(chain, s.priced(client, target))
		}
		url = "" // it is the first model's alone
	}
	if len(faults) > 0 {
		return nil, errors.Join(lo.UniqBy(faults, error.Error)...)
	}
	if len(chain) == 1 {
		return chain[0], nil
	}
	return provider.Fallback(chain[0], chain[1:]...), nil
}

func (s *Source) chain(model string) []string { return append([]string{model}, s.Fallbacks...) }

// Name returns the name that the model's results carry. It includes the fallbacks,
// since with them a result is not the first model's alone.
func (s *Source) Name(model string) string { return strings.Join(s.chain(model), "|") }

// Endpoint returns the [provider.URL] of [Source.Provider], and needs no key. It is
// empty for an unknown provider, which may be an alias that only the workers of a
// cluster have.
func (s *Source) Endpoint(model, url string) (string, error) {
	var urls []string
	for _, name := range s.chain(model) {
		client, _, err := s.open(name, url)
		switch {
		case client != nil:
			urls = append(urls, client.URL())
		case url != "":
			return "", err
		default:
			return "", nil
		}
		url = ""
	}
	return strings.Join(urls, "|"), nil
}

// Default returns the PROVIDER:MODEL of a provider whose key is set, or else that
// of a model of a running Ollama, preferably one for code. It returns "" if there
// is neither.
func (s *Source) Default(ctx context.Context) string {
	if spec, err := s.Env.DefaultModel(); err == nil {
		return spec
	}
	ollama, _, _ := s.open("ollama:any", "")
	if ollama == nil { // its URL is broken
		return ""
	}
	best := ""
	for _, model := range served(ctx, ollama.URL()) {
		if strings.Contains(model.ID, "code") {
			return "ollama:" + model.ID
		} else if !strings.Contains(model.ID, "embed") {
			best = cmp.Or(best, "ollama:"+model.ID)
		}
	}
	return best
}

// served lists the models at a base URL, if anything answers there.
func served(ctx context.Context, url string) []struct{ ID string } {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(url, "/")+"/models", nil)
	if err != nil {
		return nil
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil
	}
	defer resp.Body.Close()
	var list struct{ Data []struct{ ID string } }
	_ = json.NewDecoder(resp.Body).Decode(&list) // what is no list holds no models
	return list.Data
}
