package otel

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/agentsmith/agentsmith/internal/catalogue"
	"github.com/agentsmith/agentsmith/provider"
)

// modelAttributes say whom a reply came from.
func modelAttributes(reply provider.Reply) []attribute.KeyValue {
	host, _ := server(reply.URL)
	all := []attribute.KeyValue{semconv.GenAIProviderNameKey.String(providerName(host))}
	if model := plainName(reply.Model); model != "" {
		all = append(all, semconv.GenAIRequestModel(model))
	}
	if reply.Origin != "" { // so that nobody takes a replay for spending
		all = append(all, keyOrigin.String(string(reply.Origin)))
	}
	return all
}

var modelName = regexp.MustCompile(`^[[:print:]]{1,200}$`)

// plainName returns the name of a model, or "" if it is not fit to be in a span's name or
// on a metric. A server can answer with anything.
func plainName(name string) string { return modelName.FindString(name) }

func serverAttributes(address string) []attribute.KeyValue {
	host, port := server(address)
	if host == "" {
		return nil
	}
	return []attribute.KeyValue{semconv.ServerAddress(host), semconv.ServerPort(port)}
}

// server returns the only parts of a URL that are reported. Any other may hold a key.
func server(address string) (host string, port int) {
	u, err := url.Parse(address)
	if err != nil {
		return "", 0
	}
	port, _ = strconv.Atoi(u.Port()) // it is digits or empty
	if u.Scheme == "http" {
		return u.Hostname(), cmp.Or(port, 80)
	}
	return u.Hostname(), cmp.Or(port, 443)
}

// wellKnown holds the conventions' names for providers that the catalogue calls otherwise.
var wellKnown = map[string]string{"google": "gcp.gemini", "mistral": "mistral_ai", "xai": "x_ai"}

// providerName names the provider that serves at host. The host stands for one that is not known.
func providerName(host string) string {
	for _, p := range catalogue.Providers() {
		if slices.Contains(p.Hosts, host) {
			return cmp.Or(wellKnown[p.Name], p.Name)
		}
	}
	switch {
	case strings.HasSuffix(host, ".openai.azure.com"):
		return "azure.ai.openai"
	case strings.HasSuffix(host, "aiplatform.googleapis.com"):
		return "gcp.vertex_ai"
	case strings.HasPrefix(host, "bedrock") && strings.HasSuffix(host, ".amazonaws.com"):
		return "aws.bedrock"
	}
	return cmp.Or(host, "unknown")
}
