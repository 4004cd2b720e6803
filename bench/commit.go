package bench

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/hostgit"
)

// commit returns the revision that the running program was built from, or
// failing that its module's version.
var commit = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	var revision, dirty string
	for _, s := range info.Settings {
		if s.Key == "vcs.revision" {
			revision = s.Value
		} else if s.Key == "vcs.modified" && s.Value == "true" {
			dirty = "+dirty"
		}
	}
	switch {
	case revision != "":
		return revision + dirty
	case info.Main.Version != "(devel)" && info.Main.Version != "":
		return info.Main.Version
	}
	return checkout(info.Main.Path)
})

// checkout returns the revision of the current directory under go run, which
// records none but has just built the program from there.
func checkout(module string) string {
	// The go command runs programs from its work directory or from its cache.
	if path, err := os.Executable(); err != nil || !strings.Contains(path, "go-build") && !strings.HasSuffix(filepath.Dir(path), "-d") {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	if module != "" {
		if here, _ := exec.CommandContext(ctx, "go", "list", "-m").Output(); strings.TrimSpace(string(here)) != module {
			return ""
		}
	}
	revision, err := hostgit.Git{}.Line(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return ""
	}
	if changes, _ := (hostgit.Git{}).Line(ctx, "status", "--porcelain"); changes != "" {
		revision += "+dirty"
	}
	return revision
}
