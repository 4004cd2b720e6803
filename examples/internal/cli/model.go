package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/mix"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/provider/models"
	"github.com/agentsmith/agentsmith/provider/openai"
)

// dotenv reads the working directory's .env on first use, so that a run without a
// model says nothing of that file.
var dotenv = sync.OnceValue(func() []string {
	vars, notes := models.ReadDotenv(context.Background(), ".")
	for _, note := range notes {
		Logf("%s", note)
	}
	return vars
})

// Source returns the providers that the environment and .env set up.
func Source() *models.Source { return &models.Source{Env: openai.Env{File: dotenv()}} }

// ModelFlags choose the models.
type ModelFlags struct {
	// Inherited are prices for the models that --prices leaves out, as a worker has from its experiment.
	Inherited provider.Prices

	program                     *Program
	specs, names, fallbacks     []string
	url, prices, record, replay string
}

// ModelFlags adds those flags to the program.
func (p *Program) ModelFlags() *ModelFlags {
	f := &ModelFlags{program: p}
	p.StringSliceVar(&f.specs, "model", nil, "the model, as `PROVIDER:MODEL`, such as groq:openai/gpt-oss-120b or ollama:qwen2.5-coder")
	p.StringArrayVar(&f.names, "model-name", nil, "the model's `NAME` at --provider-url")
	p.StringVar(&f.url, "provider-url", "", "base `URL` of an OpenAI-compatible endpoint; end it in /responses or /messages for those protocols")
	p.StringSliceVar(&f.fallbacks, "fallback", nil, "`PROVIDER:MODEL` to ask when the model fails")
	p.StringVar(&f.prices, "prices", "", "`FILE` of your own prices; models that it does not list keep their built-in prices")
	p.StringVar(&f.record, "record", "", "add the model's replies to the recording in `FILE`")
	p.StringVar(&f.replay, "replay", "", "take the replies from the recording in `FILE`, in order, instead of from a model")
	return f
}

// Given reports whether any model is named.
func (f *ModelFlags) Given() bool {
	return len(f.specs)+len(f.names) > 0 || f.url != "" || f.replay != ""
}

// Model returns the one model that the flags name.
func (f *ModelFlags) Model() bench.Model {
	f.program.Require(len(f.specs)+len(f.names) <= 1, "name one model; to compare several, use the bench program")
	if all := f.Models(true); len(all) > 0 {
		return all[0]
	}
	return bench.Model{}
}

// Models returns the models that the flags name, of which there is at least one.
// Unless they are to be called here, they get no providers, and so need no keys.
func (f *ModelFlags) Models(call bool) []bench.Model {
	p, replays := f.program, f.replay != ""
	p.Require(!replays || len(f.specs)+len(f.names)+len(f.fallbacks) == 0 && f.record == "",
		"--replay takes the place of a model: leave out --model, --model-name, --fallback and --record")
	p.Require(replays || f.Given() && (f.url == "") == (len(f.names) == 0),
		"name a model with --model PROVIDER:MODEL, or with both --model-name and --provider-url")
	return Get(p, func() ([]bench.Model, error) { return f.open(call) })
}

// Offer is for a program whose user chooses a model later. It returns the names of the models
// that the flags give, or else of one whose key is set, and a function that opens those and any other.
func (f *ModelFlags) Offer(ctx context.Context) (names []string, open func(string) (provider.Provider, error)) {
	var given []bench.Model
	source := Source()
	source.Fallbacks, source.Prices = f.fallbacks, Get(f.program, f.Prices)
	f.program.Require(f.Given() || f.record == "", "--record needs a --model")
	if f.Given() {
		given = f.Models(true)
	} else if f.program.Check() == nil {
		if name := source.Default(ctx); name != "" {
			names = append(names, name)
		}
	}
	for _, model := range given {
		names = append(names, model.Name)
	}
	return names, func(name string) (provider.Provider, error) {
		if i := slices.IndexFunc(given, func(m bench.Model) bool { return m.Name == name }); i >= 0 {
			return given[i].Provider, nil
		}
		return source.Provider(name, "")
	}
}

func (f *ModelFlags) open(call bool) (all []bench.Model, err error) {
	if f.replay != "" {
		recording, err := provider.LoadRecording(f.replay)
		if err != nil {
			return nil, err
		}
		return []bench.Model{{Name: "replay:" + filepath.Base(f.replay), Provider: recording.InOrder()}}, nil
	}
	source := Source()
	source.Fallbacks = f.fallbacks
	if call {
		source.Prices, err = f.Prices()
		if err != nil {
			return nil, err
		}
	}
	var faults []error
	url := "" // until the names at --provider-url begin
	for i, name := range slices.Concat(f.specs, f.names) {
		if i == len(f.specs) {
			url = f.url
		}
		model := bench.Model{Name: source.Name(name)}
		if call {
			model.Provider, err = source.Provider(name, url)
		} else {
			model.Endpoint, err = source.Endpoint(name, url)
		}
		all, faults = append(all, model), append(faults, err)
	}
	if err := JoinDistinct(faults...); err != nil {
		return nil, err
	}
	if !call || f.record == "" {
		return all, nil
	}
	recording, err := provider.OpenRecording(f.record)
	if err != nil {
		return nil, err
	}
	f.program.finish = append(f.program.finish, recording.Flush)
	for i, model := range all {
		all[i].Provider = recording.Record(model.Name, model.Provider)
	}
	return all, nil
}

// Prices returns those of --prices and the inherited ones, or nil.
func (f *ModelFlags) Prices() (provider.Prices, error) {
	if f.prices == "" {
		return f.Inherited, nil
	}
	own, err := provider.LoadPrices(f.prices)
	if err != nil {
		return nil, err
	}
	// An inherited PROVIDER:MODEL or MODEL@HOST would otherwise win over the file's MODEL.
	return lo.Assign(lo.OmitBy(f.Inherited, func(name string, _ provider.Price) bool {
		_, afterProvider, _ := strings.Cut(name, ":")
		beforeHost, _, _ := strings.Cut(name, "@")
		return lo.HasKey(own, afterProvider) || lo.HasKey(own, beforeHost)
	}), own), nil
}

// Embedder returns the one model that the flags name, as an embedding model.
func (f *ModelFlags) Embedder() provider.Embedder {
	names := slices.Concat(f.specs, f.names)
	f.program.Require(len(names) == 1 && (f.url == "") == (len(f.names) == 0),
		"name one embedding model with --model PROVIDER:MODEL, or with both --model-name and --provider-url")
	return Get(f.program, func() (_ provider.Embedder, err error) {
		source := Source()
		source.Prices, err = f.Prices()
		if err != nil {
			return nil, err
		}
		return source.Embedder(names[0], f.url)
	})
}

// Mix words the shares of the models that answered a run's steps, or returns "" unless
// there were several.
func Mix(run agent.Result) string {
	counts := map[string]int{}
	for _, step := range run.Steps {
		if name := cmp.Or(step.Reply.AnsweredBy, step.Reply.Model); name != "" {
			counts[name]++
		}
	}
	return mix.Words(counts)
}
