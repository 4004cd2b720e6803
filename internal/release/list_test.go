package release

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/agentsmith/agentsmith"

// A pkg is a package as go list describes it.
type pkg struct {
	ImportPath, Name, Dir, Doc string
	Imports, GoFiles, CgoFiles []string
	TestGoFiles, XTestGoFiles  []string
	Standard                   bool
}

// short returns an import path within the module, and whether it is one.
func short(path string) (string, bool) { return strings.CutPrefix(path, module+"/") }

// race returns the flag with which a build can use what was compiled for this test.
func race() string {
	info, ok := debug.ReadBuildInfo()
	return fmt.Sprint("-race=", ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}))
}

// goCommand runs go at the module's root.
func goCommand(t *testing.T, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = "../..", os.Environ(), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return out
}

func list(t *testing.T, args ...string) (pkgs []pkg) {
	t.Helper()
	for dec := json.NewDecoder(bytes.NewReader(goCommand(t, append([]string{"list", "-json"}, args...)...))); dec.More(); {
		var p pkg
		if err := dec.Decode(&p); err != nil {
			t.Fatal(err)
		}
		pkgs = append(pkgs, p)
	}
	return pkgs
}
