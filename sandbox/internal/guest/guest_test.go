package guest

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
)

func Example() {
	args := Args(Launcher, "math")
	fmt.Println(args[0], args[len(args)-2:], string(Compiled([]byte("code"))))
	// Output: -I [math launcher] c00000004code
}

func TestEveryModuleIsLoaded(t *testing.T) {
	paths, _ := fs.Glob(files, "supervisor/[a-z]*.py")
	listed := strings.Fields(modules)
	for _, p := range paths {
		if name := strings.TrimSuffix(path.Base(p), ".py"); !slices.Contains(listed, name) {
			t.Errorf("%s is not listed", name)
		}
	}
	if len(paths) != len(listed) {
		t.Errorf("%d files for %d modules", len(paths), len(listed))
	}
}
