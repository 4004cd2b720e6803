package clip

import "fmt"

func ExampleWholeRunes() {
	for _, text := range []string{"a😀", "a😀"[:4], "a\xff"} {
		fmt.Printf("%q\n", WholeRunes([]byte(text)))
	}
	// Output:
	// "a😀"
	// "a"
	// "a\xff"
}
