// Pickmodel prints the model that "make run" uses: that of a provider whose key
// is set, or one of a running Ollama. It prints nothing if there is neither.
package main

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
)

func main() { fmt.Println(cli.Source().Default(context.Background())) }
