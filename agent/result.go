package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/agentsmith/agentsmith/provider"
)

// A Result is the record of a run. Its JSON form, the trajectory, carries a
// version, and later releases read it.
type Result struct {
	// Answer is set if Stop is [StopAnswer].
	Answer Value `json:"answer,omitempty"`
	Stop   Stop  `json:"stop"`
	// System is the system prompt.
	System string `json:"system,omitempty"`
	// Earlier is the task's History, and Steps are the steps of this run.
	Earlier []Step `json:"earlier,omitempty"`
	Steps   []Step `json:"steps"`
	// Usage, Requests and Waited sum this run's model calls, retries and a
	// call that failed included. Waited is the time spent on rate limits.
	Usage    provider.Usage `json:"usage"`
	Requests int            `json:"requests"`
	Waited   time.Duration  `json:"waited_ns,omitempty"`
	Duration time.Duration  `json:"duration_ns"`
}

// History returns the whole conversation, for the [Task] that continues it.
func (r Result) History() []Step { return slices.Concat(r.Earlier, r.Steps) }

// Messages returns the whole conversation as a model reads it, unshortened, from
// the system prompt to the last observation. They are made from the steps, so a
// stored trajectory holds nothing twice.
func (r Result) Messages() []provider.Message { return view{}.messages(r.System, r.History(), "") }

const trajectoryVersion = 1

// plainResult is Result without its methods.
type plainResult Result

// MarshalJSON encodes r with the version of the format.
func (r Result) MarshalJSON() ([]byte, error) {
	if r.Steps == nil {
		r.Steps = []Step{}
	}
	return json.Marshal(struct {
		Version int `json:"version"`
		plainResult
	}{trajectoryVersion, plainResult(r)})
}

// UnmarshalJSON decodes a trajectory. It refuses one from a later release.
func (r *Result) UnmarshalJSON(data []byte) error {
	var head *struct{ Version int }
	switch err := json.Unmarshal(data, &head); {
	case err != nil || head == nil:
		return err
	case head.Version < 1:
		return fmt.Errorf("agent: not a trajectory: it has no %q", "version")
	case head.Version > trajectoryVersion:
		return fmt.Errorf("agent: the trajectory has version %d and this release reads up to %d: upgrade", head.Version, trajectoryVersion)
	}
	return json.Unmarshal(data, (*plainResult)(r))
}
