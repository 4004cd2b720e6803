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
	resolved            map[string]bool // by task, for each that has a verdict
}

// readHoldings reads solutions, predictions or verdicts. Any other content, such
// as a patch, is one solution.
func readHoldings(path string, partial bool) holdings {
	h := holdings{resolved: map[string]bool{}}
	rows := 0
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		for decoder := json.NewDecoder(f); ; rows++ {
			var row struct {
				TaskID   string `json:"task_id"`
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
			if row.Verdict.Status != "" {
				h.resolved[row.TaskID] = row.Verdict.Status == bench.Resolved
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

// less reports whether h has fewer solutions than earlier, or resolves fewer of
// the tasks that both have.
func (h holdings) less(earlier holdings) bool {
	gain := 0
	for task, now := range h.resolved {
		if was, ok := earlier.resolved[task]; ok && now && !was {
			gain++
		} else if ok && was && !now {
			gain--
		}
	}
	return h.solutions < earlier.solutions || h.finished < earlier.finished || gain < 0
}
