package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/bench"
)

// The names of the settings that the report treats in a way of their own.
const (
	keyModel    = "model"
	keyScaffold = "scaffold"
	keyPrompt   = "prompt"
	keyDataHash = "data_hash"
	labelPrefix = "labels."
)

// A field is something that identifies a run.
type field struct {
	name, value string
	// partOf names the field that this one says more about. Where that differs,
	// this one is no difference of its own.
	partOf string
}

// fields lists what identifies job's run on its board, besides the plain values
// of its [bench.Settings]. Names, differences and the terms of a comparison all
// follow from this list.
func fields(job bench.Job) []field {
	prompt := job.Settings.Prompt
	return []field{
		{name: keyModel, value: job.Model},
		{name: "endpoint", value: job.Endpoint, partOf: keyModel},
		{name: keyScaffold, value: job.Scaffold},
		{name: "scaffold_version", value: job.ScaffoldVersion, partOf: keyScaffold},
		{name: "suite_version", value: job.SuiteVersion},
		{name: keyDataHash, value: when(job.TaskHash == "", job.DataHash)},
		{name: keyPrompt, value: when(prompt != "", fmt.Sprintf("%.4x", sha256.Sum256([]byte(prompt))))},
	}
}

// flatten returns all that identifies a run on its board, under dotted names.
// It goes through JSON so that a setting added later shows too.
func flatten(job bench.Job) map[string]string {
	flat := map[string]string{}
	data, _ := json.Marshal(job.Settings) // settings that do not encode are never run
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var tree any
	if dec.Decode(&tree) == nil {
		flattenInto(flat, "", tree)
	}
	for _, f := range fields(job) {
		if f.value != "" {
			flat[f.name] = f.value
		}
	}
	return flat
}

func flattenInto(flat map[string]string, name string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, inner := range v {
			flattenInto(flat, join(".", name, key), inner)
		}
	case []any:
		for _, item := range v {
			flat[name] = join("+", flat[name], fmt.Sprint(item))
		}
	case json.Number:
		if ns, err := v.Int64(); err == nil && strings.HasSuffix(name, "_ns") {
			flat[strings.TrimSuffix(name, "_ns")] = time.Duration(ns).String()
		} else {
			flat[name] = v.String()
		}
	default:
		flat[name] = fmt.Sprint(v)
	}
}

// varying returns the names of the settings that are not the same in all runs.
func varying(runs ...*run) []string {
	names := keys(runs, func(r *run) map[string]string { return r.settings })
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.ContainsFunc(runs, func(r *run) bool { return r.settings[name] != runs[0].settings[name] })
	})
}

// differences returns the settings in which a and b differ.
func differences(a, b *run) []string {
	names := varying(a, b)
	for _, f := range fields(a.job) {
		if slices.Contains(names, f.partOf) {
			names = slices.DeleteFunc(names, func(name string) bool { return name == f.name })
		}
	}
	return names
}

// factors counts which of model, scaffold and the other settings are in names.
func factors(names []string) int {
	major := count(slices.Contains(names, keyModel)) + count(slices.Contains(names, keyScaffold))
	return major + count(len(names) > major)
}

// setting returns the value of a setting. A label answers to its bare name too.
func (r *run) setting(name string) string {
	return cmp.Or(r.settings[name], r.settings[labelPrefix+name])
}
