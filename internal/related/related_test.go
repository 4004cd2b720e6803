package related_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/internal/related"
)

func ExampleTests() {
	files := []string{"tests/test_cart.py", "tests/test_login.py"}
	fmt.Println(related.Tests([]string{"shop/cart.py"}, files, func(string) []string { return nil }))
	// Output: [tests/test_cart.py]
}

func TestTests(t *testing.T) {
	files := strings.Fields(`tests/auth_tests/test_forms.py tests/auth_tests/test_validators.py tests/forms_tests/test_widgets.py
		tests/shell/test_postgres.py tests/views/tests.py a/a_test.go a/b_test.go b/c_test.go
		web/cart.test.ts web/login.spec.tsx test/cart.js src/test/CartTest.java src/test/LoginTest.java`)
	grep := func(text string) []string {
		return map[string][]string{"site.db.client": {"tests/shell/test_postgres.py"}}[text]
	}
	for changed, want := range map[string]string{
		"site/auth/validators.py":             "tests/auth_tests/test_validators.py",
		"site/db/client.py":                   "tests/shell/test_postgres.py",
		"setup.py README.md":                  "",
		"site/db/client.py tests/test_new.py": "tests/test_new.py tests/shell/test_postgres.py",
		"a/b.go c/c.go":                       "a/a_test.go",
		"web/login.tsx":                       "web/login.spec.tsx",
		"src/main/Cart.java":                  "src/test/CartTest.java",
	} {
		if got := strings.Join(related.Tests(strings.Fields(changed), files, grep), " "); got != want {
			t.Errorf("%s: got %q, want %q", changed, got, want)
		}
	}
}
