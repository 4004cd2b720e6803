package clip_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/clip"
)

func Example() {
	fmt.Println(clip.Middle("aééééééz", 4))
	fmt.Println(clip.Line("one\n  two three", 8))
	// Output:
	// a
	// [... 12 bytes left out ...]
	// z
	// one two…
}
