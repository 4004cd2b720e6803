package agent

import (
	"encoding/json"
	"fmt"

	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/provider"
)

// The version rises when an earlier release would misread what is written. A new
// field that it can ignore needs no new version.
const (
	textVersion = 1
	// An earlier release would continue the conversation without its images, and say
	// nothing. It can still read a trajectory that has none.
	imagesVersion = 2
	// An earlier release would drop what resumes a suspended run.
	suspendedVersion = 3
)

// A trajectory is the JSON form of a [Result]. Its fields hide those of the same name.
type trajectory struct {
	Version int `json:"version"`
	plainResult
	Earlier []storedStep `json:"earlier,omitempty"`
	Steps   []storedStep `json:"steps"`
	// Images holds each distinct image once, by its hash.
	Images map[string][]byte `json:"images,omitempty"`
}

// plainResult is Result without its methods.
type plainResult Result

// A storedStep is a step that only refers to its images.
type storedStep struct {
	Step
	PromptImages []imageRef `json:"prompt_images,omitempty"`
	Images       []imageRef `json:"images,omitempty"`
}

type imageRef struct {
	Name string `json:"name,omitempty"`
	Hash string `json:"sha256"`
}

// MarshalJSON encodes r with the version of the format.
func (r Result) MarshalJSON() ([]byte, error) {
	t := trajectory{Version: textVersion, plainResult: plainResult(r), Images: map[string][]byte{}}
	t.Earlier, t.Steps = t.store(r.Earlier), t.store(r.Steps)
	if len(t.Images) > 0 {
		t.Version = imagesVersion
	}
	if len(r.State) > 0 {
		t.Version = suspendedVersion
	}
	return json.Marshal(t)
}

// store moves the images of steps into t.
func (t *trajectory) store(steps []Step) []storedStep {
	refer := func(images []provider.Image) (refs []imageRef) {
		for _, image := range images {
			hash := picture.Hash(image.Data)
			t.Images[hash] = image.Data
			refs = append(refs, imageRef{image.Name, hash})
		}
		return refs
	}
	stored := make([]storedStep, len(steps))
	for i, step := range steps {
		stored[i] = storedStep{step, refer(step.PromptImages), refer(step.Images)}
	}
	return stored
}

// UnmarshalJSON decodes a trajectory. It refuses one from a later release.
func (r *Result) UnmarshalJSON(data []byte) error {
	var head *struct{ Version int }
	switch err := json.Unmarshal(data, &head); {
	case err != nil || head == nil:
		return err
	case head.Version < textVersion:
		return fmt.Errorf("agent: not a trajectory: it has no %q", "version")
	case head.Version > suspendedVersion:
		return fmt.Errorf("agent: the trajectory has version %d and this release reads up to %d: upgrade", head.Version, suspendedVersion)
	}
	var t trajectory
	if err := json.Unmarshal(data, &t); err != nil {
		return err
	}
	earlier, err := t.load(t.Earlier)
	if err != nil {
		return err
	}
	steps, err := t.load(t.Steps)
	if err != nil {
		return err
	}
	*r = Result(t.plainResult)
	r.Earlier, r.Steps = earlier, steps
	return nil
}

// load gives steps their images back. Equal images share their bytes.
func (t *trajectory) load(stored []storedStep) (steps []Step, err error) {
	if stored == nil {
		return nil, nil
	}
	steps = make([]Step, len(stored))
	for i, s := range stored {
		find := func(refs []imageRef) (images []provider.Image) {
			for _, ref := range refs {
				data, ok := t.Images[ref.Hash]
				if !ok {
					err = fmt.Errorf("agent: the trajectory lacks the image %q of step %d", ref.Name, s.Number)
				}
				images = append(images, provider.Image{Name: ref.Name, Data: data})
			}
			return images
		}
		steps[i] = s.Step
		steps[i].PromptImages, steps[i].Images = find(s.PromptImages), find(s.Images)
	}
	return steps, err
}
