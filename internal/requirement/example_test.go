package requirement_test

import (
	"fmt"

	"github.com/agentsmith/agentsmith/internal/requirement"
)

func ExampleParse() {
	fmt.Println(requirement.Parse([]string{"Pandas [excel] >= 2"}))
	// Output: [{pandas [excel]>=2}] <nil>
}
