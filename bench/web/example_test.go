package web_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/agentsmith/agentsmith/bench/web"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example() {
	dir, err := os.MkdirTemp("", "workspace")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	handler, err := web.Open(web.Options{
		Data: dir, Opener: sandbox.OpenerFunc(rlimit.Open), Models: []string{"anthropic:claude-sonnet-5-5"}, DailyCap: 5,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer handler.Close()
	server := httptest.NewServer(handler)
	defer server.Close()

	for _, url := range []string{server.URL, server.URL + "/?token=" + handler.Token()} {
		response, err := http.Get(url)
		if err != nil {
			log.Fatal(err)
		}
		response.Body.Close()
		fmt.Println(response.Status)
	}
	// Output:
	// 401 Unauthorized
	// 200 OK
}
