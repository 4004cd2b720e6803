package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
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

// flatten returns all that identifies job's run on its board, under dotted names.
// Names, differences and the selectors of a comparison all follow from it.
func flatten(job bench.Job) map[string]string {
	flat := map[string]string{
		keyModel:           job.Model,
		"endpoint":         job.Endpoint,
		keyScaffold:        job.Scaffold,
		"scaffold_version": job.ScaffoldVersion,
		"suite_version":    job.SuiteVersion,
		keyDataHash:        job.Run().DataHash,
		keyPrompt:          when(job.Settings.Prompt != "", fmt.Sprintf("%.4x", sha256.Sum256([]byte(job.Settings.Prompt)))),
	}
	maps.DeleteFunc(flat, func(_, value string) bool { return value == "" })
	job.Settings.Prompt = "" // its hash stands for it
	// The settings go through JSON, so that one that is added later shows too.
	data, _ := json.Marshal(job.Settings) // settings that do not encode are never run
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var tree any
	if dec.Decode(&tree) == nil {
		flattenInto(flat, "", tree)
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
	names := sortedKeys(mapped(runs, func(r *run) map[string]string { return r.settings })...)
	return filter(names, func(name string) bool {
		return slices.ContainsFunc(runs, func(r *run) bool { return r.settings[name] != runs[0].settings[name] })
	})
}

// differences returns the settings in which a and b differ. One that only says more
// about another that differs is no difference of its own.
func differences(a, b *run) []string {
	names := varying(a, b)
	partOf := map[string]string{"endpoint": keyModel, "scaffold_version": keyScaffold}
	return filter(names, func(name string) bool { return !slices.Contains(names, partOf[name]) })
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
