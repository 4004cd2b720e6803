package testversion_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/test/testversion"
)

func ExampleCode() {
	code := func(source string) string { return testversion.Code("rules.go", []byte(source)) }
	fmt.Println(code("const limit = 5") == code("// A comment.\nconst   limit = 5\n"))
	fmt.Println(code("const limit = 5") == code("const limit = 6"))
	// Output:
	// true
	// false
}
