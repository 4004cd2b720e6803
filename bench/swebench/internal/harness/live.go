package harness

import (
	"slices"

	"github.com/agentsmith/agentsmith/bench/swebench/internal/testlog"
)

// Live returns the script of a SWE-bench-Live row. It expects the test patch to
// be in place.
//
// The commands share one shell, in which none stops the next by failing. They
// start at /testbed, even where the repository is a folder in it.
func Live(rebuild, test, report []string) Script {
	script := slices.Concat(Script{"set -o pipefail", "cd /testbed"}, rebuild, Script{": '" + testlog.StartMark + "'"})
	if len(report) == 0 { // a shell of their own, which they may exit
		return slices.Concat(script, Script{"("}, test, Script{")", ": '" + testlog.EndMark + "'"})
	}
	// The results may be JSON or XML, which no trace must get into.
	return slices.Concat(script, test,
		Script{"{ tests_status=$?; set +x; } 2>/dev/null", "echo; echo '" + testlog.PrintMark + "'"}, report,
		Script{`(exit "$tests_status")`, "echo '" + testlog.EndMark + "'"})
}
