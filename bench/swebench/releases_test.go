package swebench

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func TestAnInstalledModuleCountsOnlyIfItCouldHoldTheFix(t *testing.T) {
	site := filepath.Join(t.TempDir(), "site-packages")
	testrepo.Files{"six.py": "", "cart/__init__.py": ""}.Write(t, site)
	dirs, project := []string{site}, []string{"six.py", "shop.py"}
	if err := checkNotInstalled(dirs, project, []string{"shop.py"}); err != nil {
		t.Errorf("with a namesake that the fix leaves alone: %v", err)
	}
	// Mining counts a scriptError against the commit, and goes on.
	if err := checkNotInstalled(dirs, project, []string{"six.py"}); !errors.As(err, new(scriptError)) {
		t.Errorf("with the fixed module: %v", err)
	}
	if checkNotInstalled(dirs, []string{"cart/__init__.py"}, nil) == nil {
		t.Error("an installed package passed")
	}
}
