package sandboxtest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// testInfo checks what an executor says of a sandbox. It need not say all of it.
func (s suite) testInfo(t *testing.T) {
	shared := s.base
	shared.Workspace, shared.Read, shared.Write = t.TempDir(), []string{t.TempDir()}, []string{t.TempDir()}
	shared.Env = append(slices.Clip(shared.Env), "PYTHONPATH="+shared.Read[0])
	for _, name := range []string{"planted.py", "planted-1.0.dist-info", "_private.py"} {
		if err := os.WriteFile(filepath.Join(shared.Read[0], name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	b := s.open(t, shared)
	info := b.Info()
	if info.Contained {
		t.Error("a sandbox that writes host paths claims to be contained")
	}
	if info.PythonVersion == "" {
		return
	}
	b.value("import sys; '%d.%d' % sys.version_info[:2]", "'"+info.PythonVersion+"'")
	if !slices.Contains(info.Packages, "planted") || slices.Contains(info.Packages, "_private") || slices.Contains(info.Packages, "json") {
		t.Errorf("the packages are %v", info.Packages)
	}
	if info.HostWorkspace != shared.Workspace || len(info.Read) != 1 || len(info.Write) != 1 || info.Network ||
		info.Limits.Time != shared.Limits.Time || info.Limits.Memory == 0 {
		t.Errorf("%+v does not describe %+v", info, shared)
	}
}
