package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// ModelFlags choose the models.
type ModelFlags struct {
	specs []string
	names []string
	url   string
	env   *openai.Env

	fallbacks              []string
	prices, record, replay string
}

// Register adds the flags to fs.
func (f *ModelFlags) Register(fs *pflag.FlagSet) {
	fs.StringSliceVar(&f.specs, "model", nil, "the model, as `PROVIDER:MODEL`, such as groq:qwen/qwen3-32b or ollama:qwen2.5-coder")
	fs.StringArrayVar(&f.names, "model-name", nil, "the model's `NAME` at --provider-url")
	fs.StringVar(&f.url, "provider-url", "", "base `URL` of an OpenAI-compatible endpoint")
	fs.StringSliceVar(&f.fallbacks, "fallback", nil, "`PROVIDER:MODEL` to ask when the model fails")
	fs.StringVar(&f.prices, "prices", "", "`FILE` of prices, for providers that report no cost")
	fs.StringVar(&f.record, "record", "", "add the model's replies to the recording in `FILE`")
	fs.StringVar(&f.replay, "replay", "", "take the replies from the recording in `FILE`, in order, instead of from a model")
}

// Given reports whether any model is named.
func (f *ModelFlags) Given() bool {
	return len(f.specs)+len(f.names) > 0 || f.url != "" || f.replay != ""
}

// providers is made on first use, so that a run without a model reads no .env.
func (f *ModelFlags) providers() *openai.Env {
	if f.env == nil {
		f.env = Providers()
	}
	return f.env
}

// Models returns the models that the flags name, of which there is at least one.
func (f *ModelFlags) Models() ([]bench.Model, error) {
	if f.replay != "" {
		if len(f.specs)+len(f.names)+len(f.fallbacks) > 0 || f.record != "" {
			return nil, Usagef("--replay takes the place of a model: leave out --model, --model-name, --fallback and --record")
		}
		recording, err := provider.LoadRecording(f.replay)
		if err != nil {
			return nil, err
		}
		return []bench.Model{{Name: "replay:" + filepath.Base(f.replay), Provider: recording.InOrder()}}, nil
	}
	if !f.Given() || (f.url == "") != (len(f.names) == 0) {
		return nil, Usagef("name a model with --model PROVIDER:MODEL, or with both --model-name and --provider-url")
	}
	var models []bench.Model
	for i, name := range slices.Concat(f.specs, f.names) {
		var client *openai.Client
		var err error
		if i < len(f.specs) {
			client, err = f.providers().FromSpec(name)
		} else {
			client, err = f.providers().FromURL(name, f.url)
		}
		if err != nil {
			return nil, err
		}
		models = append(models, bench.Model{Name: name, Provider: client})
	}
	return models, f.wrap(models)
}

// wrap gives each model its prices, its fallbacks and its recording.
func (f *ModelFlags) wrap(models []bench.Model) (err error) {
	var prices provider.Prices
	if f.prices != "" {
		if prices, err = provider.LoadPrices(f.prices); err != nil {
			return err
		}
	}
	var fallbacks []provider.Provider
	for _, spec := range f.fallbacks {
		client, err := f.providers().FromSpec(spec)
		if err != nil {
			return err
		}
		fallbacks = append(fallbacks, provider.WithPrices(client, prices))
	}
	var recording *provider.Recording
	if f.record != "" {
		if recording, err = provider.OpenRecording(f.record); err != nil {
			return err
		}
		atExit(recording.Flush)
	}
	for i := range models {
		m := &models[i]
		if m.Provider = provider.WithPrices(m.Provider, prices); fallbacks != nil {
			// The result is no longer the first model's alone.
			m.Name, m.Provider = m.Name+"|"+strings.Join(f.fallbacks, "|"), provider.Fallback(m.Provider, fallbacks...)
		}
		if recording != nil {
			m.Provider = recording.Record(m.Name, m.Provider)
		}
	}
	return nil
}

// Model returns the one model that the flags name.
func (f *ModelFlags) Model() (bench.Model, error) {
	if len(f.specs)+len(f.names) > 1 {
		return bench.Model{}, Usagef("name one model; to compare several, use the bench program")
	}
	models, err := f.Models()
	if err != nil {
		return bench.Model{}, err
	}
	return models[0], nil
}
