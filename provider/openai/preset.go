package openai

import (
	"net/url"
	"strings"
)

// A Preset names an endpoint and the variable that holds its key.
type Preset struct {
	// Name is what stands before the colon in "groq:qwen/qwen3-32b".
	Name string
	// URL is the base URL.
	URL string
	// KeyVar is the variable that holds the key, such as "GROQ_API_KEY". Further
	// keys are read from KeyVar_1, KeyVar_2 and so on, and from the
	// comma-separated KeyVarS. If KeyVar is empty, the endpoint needs no key.
	KeyVar string
	// Model is a model to start with. Providers retire models, so name your own
	// where it matters.
	Model string
}

// Presets returns the built-in endpoints, in the order in which
// [Env.DefaultModel] prefers them.
func Presets() []Preset {
	return []Preset{
		{"groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b"},
		{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter/free"},
		{"google", "https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY", "gemini-flash-latest"},
		{"mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral-small-latest"},
		{"together", "https://api.together.ai/v1", "TOGETHER_API_KEY", "openai/gpt-oss-120b"},
		{"cohere", "https://api.cohere.ai/compatibility/v1", "COHERE_API_KEY", "command-a-03-2025"},
		{"sarvam", "https://api.sarvam.ai/v1", "SARVAM_API_KEY", "sarvam-105b"},
		{"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-5-mini"},
		{"ollama", "http://localhost:11434/v1", "", ""},
		{"llamacpp", "http://localhost:8080/v1", "", ""},
	}
}

// canonicalName maps other spellings of a preset's name to the name.
func canonicalName(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "gemini":
		return "google"
	case "llama.cpp", "llama-cpp", "llama_cpp":
		return "llamacpp"
	}
	return name
}

// canonicalHost maps other hosts of a preset to the one in its URL.
func canonicalHost(host string) string {
	switch host {
	case "api.together.xyz":
		return "api.together.ai"
	case "api.cohere.com":
		return "api.cohere.ai"
	case "127.0.0.1:11434":
		return "localhost:11434"
	}
	return host
}

// presetAt finds the preset with u's scheme, host and port. Of several, it
// prefers one with u's path.
func presetAt(presets []Preset, u *url.URL) (found Preset, ok bool) {
	for _, p := range presets {
		at, err := url.Parse(p.URL)
		if err != nil || at.Scheme != u.Scheme || !strings.EqualFold(canonicalHost(at.Host), canonicalHost(u.Host)) {
			continue
		}
		if p.path() == u.Path {
			return p, true
		}
		if !ok {
			found, ok = p, true
		}
	}
	return found, ok
}

func (p Preset) path() string {
	u, err := url.Parse(p.URL)
	if err != nil {
		return ""
	}
	return strings.TrimRight(u.Path, "/")
}

// knownQuirks spares a preset the refused request from which it would learn them.
func knownQuirks(preset string) quirks {
	switch preset {
	case "openai":
		return quirks{completionTokens: true}
	case "mistral":
		return quirks{shortIDs: true, randomSeed: true}
	}
	return quirks{}
}

// limitsWholeKey reports whether a preset's rate limits span all its models.
func limitsWholeKey(preset string) bool {
	return preset == "cohere" || preset == "sarvam"
}
