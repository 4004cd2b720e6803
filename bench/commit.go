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
	if module != "" && output("go", "list", "-m") != module {
		return ""
	}
	revision := output("git", "rev-parse", "--verify", "HEAD")
	if revision != "" && output("git", "--no-optional-locks", "status", "--porcelain") != "" {
		revision += "+dirty"
	}
	return revision
}

// output returns what a program prints, or nothing if it fails.
func output(name string, args ...string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, name, args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
