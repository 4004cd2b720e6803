package toolchain

import (
	"slices"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testenv"
)

func TestCargoDownloadsOnlyIfItsRegistryIsAllowed(t *testing.T) {
	testenv.Program(t, "cargo")
	for host, offline := range map[string]bool{"pypi.org": true, "*.crates.io": false, "index.crates.io:443": false} {
		dir := t.TempDir()
		got, err := Prepare(t.Context(), Project{
			Root: dir, Copy: dir + "/copy", AllowHosts: []string{host}, Has: func(glob string) bool { return glob == "Cargo.toml" },
		})
		if err != nil || slices.Contains(got.Env, "CARGO_NET_OFFLINE=true") != offline {
			t.Errorf("%s: %q, %v", host, got.Env, err)
		}
	}
}
