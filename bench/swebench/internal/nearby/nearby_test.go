package nearby_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/nearby"
)

func ExampleRank() {
	tests := []string{
		"tests/auth_tests/test_forms.py", "tests/auth_tests/test_validators.py",
		"tests/forms_tests/test_widgets.py", "tests/shell/test_postgres.py", "tests/views/tests.py",
	}
	fmt.Println(nearby.Rank("site/auth/validators.py", tests, nil))
	fmt.Println(nearby.Rank("site/db/client.py", tests, []string{"tests/shell/test_postgres.py"}))
	fmt.Println(nearby.Rank("setup.py", tests, nil))
	// Output:
	// [tests/auth_tests/test_validators.py]
	// [tests/shell/test_postgres.py]
	// []
}
