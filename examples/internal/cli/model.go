package cli

import (
	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// ModelFlags choose the models.
type ModelFlags struct {
	specs []string
	names []string
	url   string
	env   openai.Env
}

// Register adds the flags to fs.
func (f *ModelFlags) Register(fs *pflag.FlagSet) {
	fs.StringSliceVar(&f.specs, "model", nil, "the model, as `PROVIDER:MODEL`, such as groq:qwen/qwen3-32b or ollama:qwen2.5-coder")
	fs.StringArrayVar(&f.names, "model-name", nil, "the model's `NAME` at --provider-url")
	fs.StringVar(&f.url, "provider-url", "", "base `URL` of an OpenAI-compatible endpoint")
}

// Given reports whether any model is named.
func (f *ModelFlags) Given() bool { return len(f.specs)+len(f.names) > 0 || f.url != "" }

// Models returns the models that the flags name, of which there is at least one.
func (f *ModelFlags) Models() ([]bench.Model, error) {
	if !f.Given() || (f.url == "") != (len(f.names) == 0) {
		return nil, Usagef("name a model with --model PROVIDER:MODEL, or with both --model-name and --provider-url")
	}
	var models []bench.Model
	for _, spec := range f.specs {
		client, err := f.env.FromSpec(spec)
		if err != nil {
			return nil, err
		}
		models = append(models, bench.Model{Name: spec, Provider: client})
	}
	for _, name := range f.names {
		client, err := f.env.FromURL(name, f.url)
		if err != nil {
			return nil, err
		}
		models = append(models, bench.Model{Name: name, Provider: client})
	}
	return models, nil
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
