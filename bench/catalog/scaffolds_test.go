package catalog_test

import (
	"strings"
	"testing"

	"github.com/agentsmith/agentsmith/bench/catalog"
)

func TestOutsideAgentsAreFoundByTheNameThatIsStored(t *testing.T) {
	const file = "../external/testdata/shell.toml"
	for _, name := range []string{"mini-swe-agent", file, "best-of-2:" + file} {
		s, err := catalog.Scaffold(t.Context(), name, nil)
		if err != nil || s.Name != name || !s.OwnPrompt {
			t.Errorf("%s gave %q with OwnPrompt %t, and the error %v", name, s.Name, s.OwnPrompt, err)
		}
	}
	if _, err := catalog.Scaffold(t.Context(), "missing.toml", nil); err == nil || !strings.Contains(err.Error(), "missing.toml") {
		t.Errorf("got %v", err)
	}
}
