// Package mbpp is the MBPP suite: short Python functions, each with a few
// asserts.
//
// The agent sees the task, the function's signature and all asserts but the
// first. The grader runs all of them in one fresh sandbox and the solution in
// another, and only values cross between the two, so a solution can neither read
// the asserts nor change how they compare. When a budget runs out, the version of
// the function that passes the most visible asserts is the solution.
package mbpp

import (
	"context"
	"fmt"
	"strconv"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/internal/pyfunc"
	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Options configure the suite.
type Options struct {
	// Opener makes a sandbox for each agent and for each run of tests.
	Opener sandbox.Opener
	// Config describes them. Tests run without its import allowlist and its
	// writable host directories.
	Config sandbox.Config
	// Split keeps one part of the data set, by id: "prompt" (1-10), "test"
	// (11-510), "validation" (511-600) or "train" (601-974). The default is "all".
	Split string
}

const publisher = "https://raw.githubusercontent.com/google-research/google-research/master/mbpp/"

// Load reads tasks from source: a task file, a file of tasks or data set rows,
// a URL, or "mbpp", "mbpp-sanitized" or "mbpp-plus", which are downloaded once
// and cached. Rows of MBPP+ are graded on its further tests too.
func Load(ctx context.Context, source string, o Options) (bench.Suite, error) {
	first, last, err := splitRange(o.Split)
	if err != nil {
		return nil, err
	}
	rows, err := records.Load(ctx, source, map[string]string{
		"mbpp": publisher + "mbpp.jsonl", "mbpp-sanitized": publisher + "sanitized-mbpp.json",
		"mbpp-plus": pyfunc.PlusURL("MbppPlus", "v0.2.0"),
	})
	if err != nil {
		return nil, err
	}
	tasks, err := pyfunc.Read(rows, readTask)
	if err != nil {
		return nil, err
	}
	variant := layoutOf(rows[0]).variant
	if last > 0 {
		all := tasks
		tasks, variant = nil, variant+"/"+o.Split
		for _, t := range all {
			if id, _ := strconv.Atoi(t.ID); first <= id && id <= last {
				tasks = append(tasks, t)
			}
		}
		if tasks == nil {
			return nil, fmt.Errorf("%s: no task is in the %s split, which has the ids %d to %d", rows[0].File, o.Split, first, last)
		}
	}
	return pyfunc.New("mbpp", variant, tasks, pyfunc.Sandboxes{Opener: o.Opener, Config: o.Config}), nil
}

func splitRange(split string) (first, last int, err error) {
	switch split {
	case "", "all":
		return 0, 0, nil
	case "prompt":
		return 1, 10, nil
	case "test":
		return 11, 510, nil
	case "validation":
		return 511, 600, nil
	case "train":
		return 601, 974, nil
	}
	return 0, 0, fmt.Errorf("there is no MBPP split %q: use test, train, validation, prompt or all", split)
}

// RunTests returns the tool run_tests(code, test_list) for use outside a task,
// as in an MCP server. It runs source and asserts in a fresh sandbox, and
// returns JSON text with "success" and "output".
func RunTests(o Options) agent.Tool {
	return pyfunc.Tool(pyfunc.Sandboxes{Opener: o.Opener, Config: o.Config})
}
