package programs

import (
	"fmt"

	"github.com/agentsmith/agentsmith/sandbox"
)

func Example_sandboxParseConfig() {
	c, err := sandbox.ParseConfig([]byte(`{"authorized_imports": ["math"], "max_execution_time_seconds": 5}`))
	fmt.Println(c.Imports, c.Limits.Time, err)
	// Output: [math] 5s <nil>
}
