package clip_test

import (
	"fmt"
	"strings"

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

func ExampleMiddle_twice() {
	fmt.Println(clip.Middle(clip.Middle(strings.Repeat("x", 5000), 100), 4))
	// Output:
	// xx
	// [... 4996 bytes left out ...]
	// xx
}

func ExampleList() {
	fmt.Println(clip.List([]string{"a", "b"}, 2))
	fmt.Println(clip.List([]string{"a", "b", "c", "d"}, 2))
	// Output:
	// a, b
	// a, b and 2 more
}
