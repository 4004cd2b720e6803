package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func loadEnv(t *testing.T, text string) error {
	path := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadEnv(path)
}

func TestLoadEnv(t *testing.T) {
	for _, text := range []string{
		"A_KEY=v\nB_KEY=file", "\uFEFFA_KEY=v\r\n", "# keys\n\nexport A_KEY = \"v\" # mine\n", "EMPTY_KEY=\nA_KEY='v'", "\xff\xfeA\x00_\x00K\x00E\x00Y\x00=\x00v\x00",
	} {
		t.Setenv("A_KEY", "")
		t.Setenv("B_KEY", "shell")
		if err := loadEnv(t, text); err != nil || os.Getenv("A_KEY") != "v" || os.Getenv("B_KEY") != "shell" {
			t.Errorf("%q: %q and %q, %v", text, os.Getenv("A_KEY"), os.Getenv("B_KEY"), err)
		}
	}
}

func TestBadEnvNamesTheLineAndNoKey(t *testing.T) {
	for _, text := range []string{"A=1\nB=\"secret\nC=3", "A=1\nsecret-key\nC=secret", "\nsecret"} {
		if err := loadEnv(t, text); err == nil || !strings.Contains(err.Error(), ".env:2:") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func ExamplePlain() {
	fmt.Println(Plain("\x1b[2Jgone"))
	// Output: �[2Jgone
}
