package cli

import (
	"encoding/json"
	"os"

	"github.com/agentsmith/agentsmith/bench"
)

// holdings measure an output file.
type holdings struct {
	// solutions counts those that are not empty, and finished those of them that
	// no error cut short. A verdict counts as a solution.
	solutions, finished int
	// passed counts the solutions that failed no test.
	passed int
}

// readHoldings reads solutions, predictions or verdicts. Any other content, such
// as a patch, is one solution.
func readHoldings(path string, partial bool) holdings {
	var h holdings
	rows := 0
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		for decoder := json.NewDecoder(f); ; rows++ {
			var row struct {
				Solution string `json:"solution"`
				Patch    string `json:"model_patch"`
				Status   bench.Status
				Verdict  struct{ Status bench.Status }
			}
			if decoder.Decode(&row) != nil {
				break
			}
			if row.Solution+row.Patch != "" || row.Status.Finished() {
				h.solutions++
				if row.Verdict.Status != bench.Error {
					h.finished++
				}
			}
			if row.Solution != "" && Passed(row.Verdict.Status) {
				h.passed++
			}
		}
	}
	if rows == 0 {
		h.solutions, h.finished = 1, 1
	}
	if partial {
		h.finished = 0
	}
	return h
}

func (h holdings) less(earlier holdings) bool {
	return h.solutions < earlier.solutions || h.finished < earlier.finished || h.passed < earlier.passed
}

// Passed reports whether a solution with that status was graded and failed no test.
func Passed(s bench.Status) bool { return s == bench.Resolved || s == bench.Skipped }
