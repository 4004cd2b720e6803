package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/mix"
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
// Names, differences and the conditions of a comparison all follow from it.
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
	job.Settings.Prompt, job.Settings.PromptName = "", "" // its hash stands for it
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

// flattenInto adds the leaves of a JSON value. A name that ends in _ns is a duration.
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

// longestDetail bounds one value in a run's name.
const longestDetail = 36

// name returns the model, the scaffold and what else it takes to tell r apart.
func (r *run) name() string {
	detail := join(", ", mix.Name(r.answeredBy), r.detail)
	return join(" / ", r.job.Model, r.job.Scaffold) + when(detail != "", " ("+detail+")")
}

func (r *run) String() string { return labelled(r.name(), r.label) }

// numbered is String with the run's place on its board.
func (r *run) numbered() string { return runCell(r).String() }

// brief returns r's place on its board, or its name if it has none.
func (r *run) brief() string { return cmp.Or(when(r.unranked, r.name()), fmt.Sprint("#", r.number)) }

// distinguish gives runs of one model and scaffold the details that tell them
// apart. A prompt is named wherever some run has another, so that a name does not
// pass for the scaffold's own prompt.
func distinguish(runs []*run) {
	promptsVary := slices.Contains(varying(runs...), keyPrompt)
	for _, twins := range lo.GroupBy(runs, func(r *run) [2]string { return [2]string{r.job.Model, r.job.Scaffold} }) {
		names := varying(twins...)
		for _, r := range twins {
			if promptsVary && r.job.Settings.Prompt != "" && (r.job.Model != "" || slices.Contains(names, keyPrompt)) {
				r.detail = join(" ", when(r.promptName(runs) == "", "custom"), "prompt", r.promptHint(runs))
			}
			for _, name := range names {
				if name != keyPrompt && r.settings[name] != "" {
					r.detail = join(", ", r.detail, shortName(name, twins)+"="+r.shown(name, twins, longestDetail))
				}
			}
		}
		for _, alike := range lo.GroupBy(twins, func(r *run) string { return r.detail }) {
			for _, r := range alike {
				r.detail = join(", ", r.detail, when(len(alike) > 1, "run "+r.id))
			}
		}
	}
}

// shortName calls a label what its user called it, unless a setting has that name.
func shortName(name string, runs []*run) string {
	bare := strings.TrimPrefix(name, labelPrefix)
	if slices.ContainsFunc(runs, func(r *run) bool { return r.settings[bare] != "" }) {
		return name
	}
	return bare
}

// shown returns r's value of a setting for a reader who sees it beside those of
// runs, or "" if it is unset.
func (r *run) shown(name string, runs []*run, limit int) string {
	if name == keyPrompt && r.settings[name] != "" {
		return join(" ", r.settings[name], r.promptHint(runs))
	}
	return excerpt(r.settings[name], mapped(runs, func(other *run) string { return other.settings[name] }), limit)
}

// excerpt shortens text, and keeps the place where it parts from the others.
func excerpt(text string, others []string, limit int) string {
	runes, same := []rune(text), 0
	for _, other := range others {
		n, theirs := 0, []rune(other)
		for other != text && n < min(len(runes), len(theirs)) && runes[n] == theirs[n] {
			n++
		}
		same = max(same, n)
	}
	if len(runes) <= limit || same < limit*2/3 {
		return clip.Line(text, limit)
	}
	start := same - limit/2
	if i := slices.IndexFunc(runes[start:same], func(c rune) bool { return c == ' ' || c == '/' }); i >= 0 {
		start += i
	}
	return "…" + clip.Line(string(runes[start:]), limit-1)
}

// promptName returns the name of r's prompt, unless another of runs has that name for
// another text, as when a file has been edited.
func (r *run) promptName(runs []*run) string {
	own := r.job.Settings
	return when(!slices.ContainsFunc(runs, func(other *run) bool {
		return other.job.Settings.PromptName == own.PromptName && other.job.Settings.Prompt != own.Prompt
	}), own.PromptName)
}

// promptHint gives what sets r's prompt apart from the other custom prompts of runs: its
// name, its rarest line, or else one that it lacks. Prompts tend to be edited copies,
// so their starts say nothing.
func (r *run) promptHint(runs []*run) string {
	if name := r.promptName(runs); name != "" {
		return clip.Line(name, longestDetail)
	}
	prompts := mapped(sortedKeys(countNames(runs, func(r *run) string { return r.job.Settings.Prompt })), promptLines)
	own, all := promptLines(r.job.Settings.Prompt), slices.Concat(prompts...)
	rarest, fewest := "", len(prompts)
	for _, line := range own {
		if holders := lo.CountBy(prompts, func(lines []string) bool { return slices.Contains(lines, line) }); holders < fewest {
			rarest, fewest = line, holders
		}
	}
	if rarest != "" {
		return "“" + excerpt(rarest, all, longestDetail) + "”"
	}
	if i := slices.IndexFunc(all, func(line string) bool { return !slices.Contains(own, line) }); i >= 0 {
		return "without “" + excerpt(all[i], all, longestDetail) + "”"
	}
	return ""
}

// templateAction matches what a prompt's template fills in.
var templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// promptLines returns the lines of a prompt's own words.
func promptLines(prompt string) []string {
	lines := strings.Split(templateAction.ReplaceAllString(prompt, " "), "\n")
	return nonEmpty(mapped(lines, func(line string) string { return strings.Join(strings.Fields(line), " ") })...)
}
