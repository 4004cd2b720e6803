package toolchain

// This file finds the virtualenvs that Poetry and Hatch keep outside a project. They
// are not asked, since on the host they would load the plugins that a project names.

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// managedVenvs returns the virtualenvs that were made for the project in dir, the likeliest first.
func managedVenvs(dir string) []string {
	sum := sha256.Sum256([]byte(dir))
	id := base64.URLEncoding.EncodeToString(sum[:])[:8] // as both name a project
	cache, _ := os.UserCacheDir()
	data := homeOf("XDG_DATA_HOME", ".local/share")
	if runtime.GOOS == "darwin" {
		data, _ = os.UserConfigDir()
	}
	poetry := cmp.Or(os.Getenv("POETRY_VIRTUALENVS_PATH"),
		filepath.Join(cmp.Or(os.Getenv("POETRY_CACHE_DIR"), filepath.Join(cache, "pypoetry")), "virtualenvs"))
	version := "*"
	chosen, _ := os.ReadFile(filepath.Join(poetry, "envs.toml")) // by poetry env use
	if match := regexp.MustCompile(id + `"?\]\s*minor = "([\d.]+)"`).FindSubmatch(chosen); match != nil {
		version = string(match[1])
	}
	hatch := filepath.Join(cmp.Or(os.Getenv("HATCH_DATA_DIR"), filepath.Join(data, "hatch")), "env", "virtual")
	forTests, all := matches(hatch, "*/"+id+"/*test*"), matches(hatch, "*/"+id+"/*")
	return slices.Concat(matches(poetry, "*-"+id+"-py"+version), forTests, slices.DeleteFunc(all, isHatchTool))
}

// isHatchTool reports an environment in which Hatch builds or lints.
func isHatchTool(venv string) bool {
	name := filepath.Base(venv)
	return strings.HasPrefix(name, "hatch-") || strings.HasSuffix(name, "-build")
}

// matches returns the paths in dir that match a glob.
func matches(dir, glob string) []string {
	names, _ := fs.Glob(os.DirFS(dir), glob) // the patterns are valid
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}
