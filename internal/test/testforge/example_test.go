package testforge_test

import (
	"fmt"
	"net/http/httptest"

	"github.com/agentsmith/agentsmith/internal/test/testforge"
)

func ExampleToken() {
	fromGit := httptest.NewRequest("GET", "/ann/shop.git/info/refs", nil)
	fromGit.SetBasicAuth("x-access-token", "ghp_example")
	fmt.Println(testforge.Token(fromGit))
	// Output: ghp_example
}
