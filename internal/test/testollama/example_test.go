package testollama

import "fmt"

func Example() {
	fmt.Println(environment("/tmp/home", "127.0.0.1:8000", []string{"OLLAMA_CONTEXT_LENGTH=512"}))
	// Output: [HOME=/tmp/home OLLAMA_HOST=127.0.0.1:8000 OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=512]
}
