package programs

import (
	"context"
	"fmt"
	"log"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/project"
	"github.com/agentsmith/agentsmith/provider/providertest"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

func Example_project() {
	model := providertest.New(
		`{"files": {"one.py": "ONE = 2", "test_one.py": "import one\ndef test_one(): assert one.ONE == 1"}}`,
		`{"files": {"one.py": "ONE = 1"}}`)
	g := project.Generator{
		Runner:  agent.Runner{Provider: model},
		Tester:  project.Tester{Opener: rlimit.Options{}, Config: sandbox.Config{Python: ".venv/bin/python"}},
		Repairs: 3,
	}
	result, err := g.Generate(context.Background(), "Write one.py, in which ONE is 1.")
	if result.Files == nil {
		log.Fatal(err)
	}
	fmt.Println(result.Files.Paths(), result.Report)
}

func Example_projectParse() {
	files, err := project.Parse("**one.py**\n```python\nONE = 1\n```")
	fmt.Println(files.JSON(), err)
	_, err = project.Parse(`{"files": {"../one.py": ""}}`)
	fmt.Println(err)
	// Output:
	// {"files":{"one.py":"ONE = 1\n"}} <nil>
	// the path "../one.py" leaves the project's folder
}
