// Pickmodel prints the model that "make run" uses: that of a provider whose key
// is set, or one of a running Ollama. It prints nothing if there is neither.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/provider/openai"
)

func main() {
	cli.Main("pickmodel", func(ctx context.Context, _ []string) error {
		fmt.Println(pick(ctx, cli.Providers()))
		return nil
	})
}

func pick(ctx context.Context, env *openai.Env) string {
	if spec, err := env.DefaultModel(); err == nil {
		return spec
	}
	ollama, err := env.FromSpec("ollama:any")
	if err != nil {
		return ""
	}
	best := ""
	for _, name := range served(ctx, ollama.URL()) {
		if strings.Contains(name, "code") {
			return "ollama:" + name
		} else if !strings.Contains(name, "embed") {
			best = cmp.Or(best, "ollama:"+name)
		}
	}
	return best
}

// served lists the models at a base URL, if anything answers there.
func served(ctx context.Context, url string) (names []string) {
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
	if json.NewDecoder(resp.Body).Decode(&list) != nil {
		return nil
	}
	for _, model := range list.Data {
		names = append(names, model.ID)
	}
	return names
}
