package testrepo_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/agentsmith/agentsmith/internal/test/testrepo"
)

func Example() {
	// In a test, testrepo.New(t, files) commits these to a new repository.
	files := testrepo.Files{"calc.py": "x = 1\n", "test.sh": "#!/bin/sh\npython3 calc.py\n"}
	fmt.Println(slices.Sorted(maps.Keys(files)))
	// Output: [calc.py test.sh]
}
