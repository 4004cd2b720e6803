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
	"github.com/agentsmith/agentsmith/internal/clip"
)

// The names of the settings that are not fields of [bench.Settings].
const (
	keyModel           = "model"
	keyScaffold        = "scaffold"
	keyScaffoldVersion = "scaffold_version"
	keySuiteVersion    = "suite_version"
	keyDataHash        = "data_hash"
)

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
	if prompt := job.Settings.Prompt; prompt != "" {
		flat["prompt"] = fmt.Sprintf("%.4x %s", sha256.Sum256([]byte(prompt)), clip.Line(prompt, 24))
	}
	for key, value := range map[string]string{
		keyModel: job.Model, keyScaffold: job.Scaffold, keyScaffoldVersion: job.ScaffoldVersion,
		keySuiteVersion: job.SuiteVersion, keyDataHash: job.DataHash,
	} {
		if value != "" {
			flat[key] = value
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

// differences returns the settings in which a and b differ. Two scaffolds'
// versions are not a difference of their own.
func differences(a, b *run) []string {
	return slices.DeleteFunc(varying(a, b), func(name string) bool {
		return name == keyScaffoldVersion && a.job.Scaffold != b.job.Scaffold
	})
}

// factors counts which of model, scaffold and the other settings are in names.
func factors(names []string) int {
	major := count(slices.Contains(names, keyModel)) + count(slices.Contains(names, keyScaffold))
	return major + count(len(names) > major)
}

// distinguish gives runs of one model and scaffold the details that tell them
// apart.
func distinguish(twins []*run) {
	names := varying(twins...)
	for _, r := range twins {
		for _, name := range names {
			if value, ok := r.settings[name]; ok {
				r.detail = join(", ", r.detail, name+"="+clip.Line(value, 34))
			}
		}
	}
}

// setting returns the value of a setting for a reader.
func (r *run) setting(name string) string { return cmp.Or(r.settings[name], "unset") }
