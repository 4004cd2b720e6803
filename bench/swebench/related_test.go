package swebench

import (
	"slices"
	"testing"
)

func TestRankTests(t *testing.T) {
	tests := []string{
		"tests/auth_tests/test_forms.py", "tests/auth_tests/test_validators.py",
		"tests/forms_tests/test_widgets.py", "tests/shell/test_postgres.py", "tests/views/tests.py",
	}
	for _, c := range []struct {
		file            string
		importers, want []string
	}{
		{"site/auth/validators.py", nil, []string{"tests/auth_tests/test_validators.py"}},
		{"site/db/client.py", []string{"tests/shell/test_postgres.py"}, []string{"tests/shell/test_postgres.py"}},
		{"setup.py", nil, nil},
	} {
		if got := rankTests(c.file, tests, c.importers); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}
