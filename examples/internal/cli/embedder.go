package cli

import "github.com/agentsmith/agentsmith/provider"

// Embedder returns the one model that the flags name, as an embedding model.
func (f *ModelFlags) Embedder() (provider.Embedder, error) {
	switch {
	case len(f.specs) == 1 && len(f.names) == 0 && f.url == "":
		return f.providers().FromSpec(f.specs[0])
	case len(f.specs) == 0 && len(f.names) == 1 && f.url != "":
		return f.providers().FromURL(f.names[0], f.url)
	}
	return nil, Usagef("name one embedding model with --model PROVIDER:MODEL, or with both --model-name and --provider-url")
}
