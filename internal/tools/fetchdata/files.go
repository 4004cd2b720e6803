package main

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/records"
)

// Tests know the answers for these very files, so research repositories are read
// at a commit. The data sets are read where the library reads them.
const (
	github    = "raw.githubusercontent.com/"
	mbpp      = github + "google-research/google-research/master/mbpp/"
	humanEval = github + "openai/human-eval/6d43fb980f9fee3c892a914eda09951f772ad10d/"
	reflexion = github + "noahshinn/reflexion/218cf0ef1df84b05ce379dd4a8e47f17766733a0/"
	locAgent  = github + "gersteinlab/LocAgent/a5e28dd996f2affbf5812089ce4576678ff3e2b5/"
	vexp      = github + "Vexp-ai/vexp-swe-bench/d658e3457b82b5cb041f586093cc5002008a8cea/"
	live      = github + "danielzayas/SWE-bench-Live/86bb4cadf8b6da2c03cff1d4930c5851d2b38a65/"
	lite      = "huggingface.co/datasets/princeton-nlp/SWE-bench_Lite/resolve/main/data/test-00000-of-00001.parquet"
	verified  = "huggingface.co/datasets/princeton-nlp/SWE-bench_Verified/resolve/main/data/test-00000-of-00001.parquet"
)

// logs names the instances whose official test logs are graded again.
//
//go:embed logs.txt
var logs string

// runnable names six instances that run without their image, and five more that are small.
const runnable = `sympy__sympy-20590 sympy__sympy-14711 django__django-11099 django__django-15851 pallets__flask-5014 pytest-dev__pytest-7432
	django__django-11066 pydata__xarray-4629 scikit-learn__scikit-learn-13439 sympy__sympy-13480 sympy__sympy-18189`

// files returns the sources by their paths in the data folder.
func files() map[string]source {
	const (
		gpt4 = "programming_runs/root/simple_human_eval_py_logging/humaneval-py..gz_simple_1_gpt-4_pass_at_k_1_py.jsonl"
		run  = "logs/run_evaluation/vexp-swebench-1774184993333/vexp-swebench-1774184993333/"
	)
	all := map[string]source{
		"mbpp/mbpp.jsonl":                {url: mbpp + "mbpp.jsonl"},
		"mbpp/sanitized-mbpp.json":       {url: mbpp + "sanitized-mbpp.json"},
		"humaneval/HumanEval.jsonl.gz":   {url: humanEval + "data/HumanEval.jsonl.gz"},
		"humaneval/gpt4-solutions.jsonl": {reflexion + gpt4, solution},
		"locate/locagent-lite.jsonl":     {locAgent + "evaluation/loc_output/locagent/claude_3-5/loc_outputs.jsonl", locations},
		"swebench/lite.parquet":          {url: lite},
		"swebench/lite.jsonl":            {lite, func(row *records.Record) any { return row }},
		"swebench/runnable.jsonl":        {verified, only(runnable)},
		"swebench/live-format.jsonl":     {live + "gold/asteroid-stage4-v4.jsonl", only("pylint-dev__astroid-1616 pylint-dev__astroid-1614 pylint-dev__astroid-1130")},
		"swebench/logs/tasks.jsonl":      {vexp + "data/swe-bench-100.jsonl", only(logs)},
	}
	for id := range strings.FieldsSeq(logs) {
		for _, name := range []string{id + "/report.json", id + "/test_output.txt"} {
			all["swebench/logs/"+name] = source{url: vexp + run + name}
		}
	}
	return all
}

// solution adds rerun, the verdict that a solution gets when it is run by itself.
// That is the published one, but for a solution that uses math without importing it.
func solution(row *records.Record) any {
	var published bool
	row.Decode("is_solved", &published, "true or false")
	id := row.ID("task_id")
	return map[string]any{"task_id": id, "solution": row.String("solution"), "published": published, "rerun": published && id != "HumanEval/133"}
}

// unscored names the fixes that change no existing function, which LocAgent's figures leave out.
//
//go:embed unscored.txt
var unscored string

// locations puts LocAgent's predictions and its gold locations side by side.
func locations(row *records.Record) any {
	var meta struct {
		Files []struct {
			File    string
			Changes struct {
				Entities []string `json:"edited_entities"`
			}
		} `json:"gt_file_changes"`
	}
	row.Decode("meta_data", &meta, "an object")
	files, entities := []string{}, []string{}
	for _, changed := range meta.Files {
		files = append(files, changed.File)
		entities = append(entities, changed.Changes.Entities...)
	}
	id := row.ID("instance_id")
	return map[string]any{
		"instance_id": id, "scored": !slices.Contains(strings.Fields(unscored), id), "gold_files": files, "gold_entities": entities,
		"found_files": row.Strings("found_files"), "found_entities": row.Strings("found_entities"),
	}
}
