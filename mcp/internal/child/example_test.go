//go:build unix

package child

import (
	"fmt"
	"io"
	"log"
)

func Example() {
	p, err := Start("sh", []string{"-c", `echo "$GREETING"; echo oops >&2; exit 4`}, map[string]string{"GREETING": "hello"}, "")
	if err != nil {
		log.Fatal(err)
	}
	out, err := io.ReadAll(p)
	p.Stop()
	fmt.Printf("%s%v: %s\n", out, err, p.Stderr())
	// Output:
	// hello
	// the server ended (exit status 4): oops
}
