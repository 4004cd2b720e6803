package secretfile_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/secretfile"
)

func Example() {
	fmt.Println(secretfile.Named("deploy/.env.prod", false), secretfile.Named(".env.example", false))
	fmt.Println(secretfile.MayHoldKey(".npmrc") && secretfile.HoldsKey(".npmrc", []byte("_authToken=abc")))
	// Output:
	// true false
	// true
}
