package bench

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/provider"
)

// A Job is one attempt at one task, as plain data.
type Job struct {
	Suite           string `json:"suite"`
	Variant         string `json:"variant,omitempty"`
	SuiteVersion    string `json:"suite_version,omitempty"`
	DataHash        string `json:"data_hash,omitempty"`
	TaskID          string `json:"task_id"`
	TaskHash        string `json:"task_hash,omitempty"`
	Group           string `json:"group,omitempty"`
	Model           string `json:"model,omitempty"` // empty if the scaffold uses none
	Endpoint        string `json:"endpoint,omitempty"`
	Scaffold        string `json:"scaffold"`
	ScaffoldVersion string `json:"scaffold_version,omitempty"`
	// Repeat counts from 0.
	Repeat   int      `json:"repeat"`
	Settings Settings `json:"settings,omitzero"`
}

// Key identifies the job's result: jobs that differ in any field differ in it.
// The exception is the DataHash of a job with a TaskHash, so that a change to one
// task leaves the results of the others as they are.
func (j Job) Key() string {
	if j.TaskHash != "" {
		j.DataHash = ""
	}
	return j.digest(16)
}

// Run returns what the job shares with the others of its run: all but its task
// and its repeat.
func (j Job) Run() Job {
	if j.TaskHash != "" {
		j.DataHash = ""
	}
	j.TaskID, j.TaskHash, j.Group, j.Repeat = "", "", "", 0
	return j
}

// RunID identifies the run that the job belongs to.
func (j Job) RunID() string { return j.Run().digest(6) }

// digest takes an empty list or map for none, as a job does that has been
// stored and read back.
func (j Job) digest(size int) string {
	j.Settings.PromptName = ""
	if len(j.Settings.Without) == 0 {
		j.Settings.Without = nil
	}
	if len(j.Settings.Labels) == 0 {
		j.Settings.Labels = nil
	}
	return digest(j, size)
}

// Settings are what an experiment holds fixed, besides suite, model and
// scaffold.
type Settings struct {
	Limits   agent.Limits      `json:"limits,omitzero"`
	Sampling provider.Sampling `json:"sampling,omitzero"`
	// Prompt replaces the scaffold's system prompt; see [agent.DefaultPrompt].
	Prompt string `json:"prompt,omitempty"`
	// PromptName is what reports call Prompt. It is no part of a result's identity, so
	// a run keeps the name under which it was first stored.
	PromptName string `json:"prompt_name,omitempty"`
	// Without names tools to leave out, for an ablation.
	Without []string `json:"without,omitempty"`
	// CountWaits puts waits on rate limits on the task's clock. By default
	// they are left off it, or the score would measure quotas. With it, the
	// task is stopped up to two seconds early, so as to end within its limit.
	CountWaits bool `json:"count_waits,omitempty"`
	// Labels record whatever else shapes a result, such as the executor.
	Labels map[string]string `json:"labels,omitempty"`
}

// digest returns size bytes of the hash of v's JSON form, in hexadecimal.
func digest(v any, size int) string {
	data, _ := json.Marshal(v) // Experiment.Plan has refused settings that do not encode
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:size])
}
