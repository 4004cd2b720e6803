package cachedir_test

import (
	"fmt"
	"path/filepath"

	"github.com/agentsmith/agentsmith/internal/cachedir"
)

func Example() {
	dir, _ := cachedir.Path("data")
	fmt.Println(filepath.Base(dir))
	// Output: data
}
