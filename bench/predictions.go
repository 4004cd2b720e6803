package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/records"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// LoadPredictions reads solutions from a file or a URL, as lines, a list or an
// object keyed by id. A null solution is an empty one. It knows these forms:
//
//   - SWE-bench: instance_id and model_patch
//   - OpenHands: instance_id and test_result.git_patch
//   - HumanEval and EvalPlus: task_id, with solution or completion
//   - EvalPlus's folders, such as HumanEval_0/0.py
//   - bigcode-evaluation-harness: a list of solutions for each task, in order
//
// The last has no ids. Its TaskIDs have the form "#3/164", which
// [Grading.Predictions] takes for the third of 164 tasks.
func LoadPredictions(ctx context.Context, source string) ([]Submission, error) {
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		return readSolutionFiles(source)
	}
	rows, err := records.Load(ctx, source, nil)
	if err != nil {
		return nil, err
	}
	fields := slices.Concat([]string{"instance_id", "task_id", records.List}, solutionFields)
	if len(rows) == 1 && !slices.ContainsFunc(fields, rows[0].Present) {
		if keyed, err := rows[0].Keyed("instance_id"); err == nil && len(keyed) > 0 {
			rows = keyed
		}
	}
	var all []Submission
	for i, row := range rows {
		if !row.Has(records.List) {
			all = append(all, readPrediction(row))
		}
		for _, solution := range row.Strings(records.List) {
			all = append(all, Submission{TaskID: fmt.Sprintf(placeForm, i+1, len(rows)), Solution: solution})
		}
		if err := row.Err(); err != nil {
			return nil, err
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: holds no solutions", rows[0].File)
	}
	return all, nil
}

// solutionFields are the names under which other harnesses write a solution, in the
// order in which they are tried.
var solutionFields = []string{"model_patch", "solution", "completion", "git_patch"}

// readPrediction leaves what is wrong with the row in its Err.
func readPrediction(row *records.Record) (s Submission) {
	id := "task_id"
	if row.Has("instance_id") || row.Present("model_patch") && !row.Has(id) {
		id = "instance_id"
	}
	s.TaskID = row.ID(id)
	switch at := slices.IndexFunc(solutionFields, row.Has); {
	case at >= 0:
		s.Solution = row.String(solutionFields[at])
	case row.Present("test_result"): // it is empty after a run that broke
		var result struct {
			Patch string `json:"git_patch"`
		}
		row.Decode("test_result", &result, `an object with the text "git_patch"`)
		s.Solution = result.Patch
	case !slices.ContainsFunc(solutionFields, row.Present):
		row.RequireColumn("solution", "completion", "model_patch")
		row.Failf("solution", "is missing, as are %q, %q and %q", "completion", "model_patch", "test_result")
	}
	return s
}

// readSolutionFiles reads dir/<task id>/*.py, where "_" stands for the id's "/".
func readSolutionFiles(dir string) (all []Submission, err error) {
	folders, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(dir, folder.Name())) // it may be a file of results
		for _, file := range files {
			if filepath.Ext(file.Name()) != ".py" || file.Name()[0] == '.' {
				continue
			}
			text, err := textfile.Read(filepath.Join(dir, folder.Name(), file.Name()), maxSolution)
			if err != nil {
				return nil, err
			}
			all = append(all, Submission{TaskID: strings.Replace(folder.Name(), "_", "/", 1), Solution: string(text)})
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s is a folder, and holds no solutions such as HumanEval_0/0.py", dir)
	}
	return all, nil
}

const (
	maxSolution = 8 << 20
	placeForm   = "#%d/%d"
)

// taskID returns the id in list that a prediction's id stands for, or else id.
func taskID(id string, list Listing) (string, error) {
	var place, of int
	if n, _ := fmt.Sscanf(id, placeForm, &place, &of); n == 2 && 0 < place && place <= of {
		if of != len(list.Tasks) {
			return "", fmt.Errorf("the predictions have no ids and are for %d tasks, but %s has %d: name the very tasks that they were made for",
				of, strings.TrimSpace(list.Name+" "+list.Variant), len(list.Tasks))
		}
		return list.Tasks[place-1].ID, nil
	}
	if suite, number, ok := strings.Cut(id, "/"); ok && strings.EqualFold(suite, list.Name) { // EvalPlus writes Mbpp/12 for 12
		return number, nil
	}
	return id, nil
}

// predictionWriter writes solutions in the forms that [LoadPredictions] reads. It
// refuses a second patch for a task, of which SWE-bench's harness would silently
// keep one.
func predictionWriter(lines *json.Encoder) func(Result) error {
	patched := map[string]bool{}
	return func(r Result) error {
		id := r.Job.TaskID
		name := strings.Trim(cmp.Or(r.Job.Model, "none")+"+"+r.Job.Scaffold+"+"+string(r.Origin), "+")
		switch {
		case r.Job.Suite == "swebench" && patched[id]:
			return fmt.Errorf("%s has several results, and predictions hold one patch for a task: pick one run and one repeat", id)
		case r.Job.Suite == "swebench":
			patched[id] = true
			return lines.Encode(map[string]string{"instance_id": id, "model_name_or_path": name, "model_patch": r.Solution})
		case r.Job.Suite == "mbpp" && strings.HasPrefix(r.Job.Variant, "plus"):
			id = "Mbpp/" + id // as EvalPlus has it; taskID undoes this
		}
		return lines.Encode(map[string]string{"task_id": id, "model_name_or_path": name, "solution": r.Solution})
	}
}
