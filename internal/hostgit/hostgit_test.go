package hostgit_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"testing"

	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func ExampleUnignored() {
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	for name, text := range map[string]string{".gitignore": "local_*", "app.py": "", "local_settings.py": ""} {
		_ = os.WriteFile(dir+"/"+name, []byte(text), 0o600)
	}

	files, err := hostgit.Unignored(context.Background(), dir, os.DirFS(dir))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fs.Glob(files, "*.py"))
	// Output: [app.py] <nil>
}

func TestSettingsRunNothing(t *testing.T) {
	dir, mark := testrepo.New(t, testrepo.Files{"a": "", "sub/b": ""}), t.TempDir()+"/ran"
	// A clone can bring the second: a folder with the files of a bare repository.
	testrepo.Shell(t, dir, "git config core.fsmonitor 'touch "+mark+" #'; cp -r .git/* sub; git config -f sub/config core.worktree .")
	for _, place := range []string{dir, dir + "/sub"} {
		_, _ = hostgit.ReadTree(t.Context(), place)
		_, _ = hostgit.Git{Dir: place}.Run(t.Context(), "", "status")
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("the repository's command ran")
	}
}
