package shell_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/shell"
)

func Example() {
	fmt.Println(shell.Quote("src/a.py"), shell.Quote("it's $HOME"), shell.Quote(""))
	// Output: src/a.py 'it'\''s $HOME' ''
}
