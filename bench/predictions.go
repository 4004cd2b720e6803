package bench

import (
	"context"
	"slices"

	"github.com/agentsmith/agentsmith/internal/records"
)

// LoadPredictions reads solutions from a file or a URL: SWE-bench's
// (instance_id and model_patch) or those of MBPP and HumanEval (task_id with
// solution or completion), as lines, a list or an object keyed by id. A null
// solution is an empty one.
func LoadPredictions(ctx context.Context, source string) ([]Submission, error) {
	rows, err := records.Load(ctx, source, nil)
	if err != nil {
		return nil, err
	}
	idFields, solutionFields := []string{"instance_id", "task_id"}, []string{"model_patch", "solution", "completion"}
	if len(rows) == 1 && !slices.ContainsFunc(slices.Concat(idFields, solutionFields), rows[0].Present) {
		if keyed, err := rows[0].Keyed("instance_id"); err == nil && len(keyed) > 0 {
			rows = keyed
		}
	}
	submissions := make([]Submission, len(rows))
	for i, row := range rows {
		id := "task_id"
		if row.Has("instance_id") || row.Present("model_patch") && !row.Has(id) {
			id = "instance_id"
		}
		submissions[i].TaskID = row.ID(id)
		if at := slices.IndexFunc(solutionFields, row.Has); at >= 0 {
			submissions[i].Solution = row.String(solutionFields[at])
		} else if !slices.ContainsFunc(solutionFields, row.Present) {
			row.Failf("solution", "is missing, as are %q and %q", "completion", "model_patch")
		}
		if err := row.Err(); err != nil {
			return nil, err
		}
	}
	return submissions, nil
}
