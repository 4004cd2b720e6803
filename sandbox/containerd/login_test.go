package containerd

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDockerHubLoginIsFoundUnderItsOldName(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	config := `{"auths": {"https://index.docker.io/v1/": {"auth": "bWU6c2VjcmV0"}}}`
	if err := os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if user, secret, err := dockerLogin(t.Context(), "registry-1.docker.io"); user != "me" || secret != "secret" || err != nil {
		t.Errorf("got %q, %q, %v", user, secret, err)
	}
}
