package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// fitImages returns a task's images within the bounds. One that cannot be shown is an
// error, since the task may make no sense without it.
func fitImages(images []provider.Image) (fitted []provider.Image, err error) {
	if len(images) > picture.PerTask {
		return nil, fmt.Errorf("the task has %d images, and may have %d", len(images), picture.PerTask)
	}
	for i, given := range images {
		image, err := provider.NewImage(cmp.Or(given.Name, picture.Name("image", i, len(images))), given.Data)
		if err != nil {
			return nil, fmt.Errorf("bad Task.Images: %w", err)
		}
		fitted = append(fitted, image)
	}
	return fitted, nil
}

// addImages gives the step the images that source has produced, within the bounds, and
// returns those that it took. The model is told of any other, and the run goes on.
func (e *execution) addImages(source string, images []provider.Image) []provider.Image {
	before := len(e.step.Images)
	for i, given := range images {
		// Those that turn out to be bad count too, so that a step's work on images is bounded.
		e.Offered++
		if e.Offered > picture.PerStep {
			continue
		}
		image, err := provider.NewImage(cmp.Or(given.Name, picture.Name(source, i, len(images))), slices.Clone(given.Data)) // a tool may reuse its buffer
		if err != nil {
			e.step.Notes = append(e.step.Notes, "An image is left out: "+clip.Line(err.Error(), 400))
			continue
		}
		e.step.Images = append(e.step.Images, image)
	}
	return e.step.Images[before:]
}

// addFigures gives the step the images that its running block has shown, unless it has
// them from before a suspension.
func (e *execution) addFigures(images []sandbox.Image) {
	block := len(e.Outputs) + 1
	if len(images) == 0 || block <= e.Drawn {
		return
	}
	e.Drawn = block
	source := fmt.Sprintf("step %d figure", e.step.Number)
	if block > 1 {
		source = fmt.Sprintf("step %d block %d figure", e.step.Number, block)
	}
	e.addImages(source, unnamed(images))
}

func unnamed(shown []sandbox.Image) (images []provider.Image) {
	for _, image := range shown {
		images = append(images, provider.Image{Data: image.Data})
	}
	return images
}

// plotSentence tells a model that it can look at its plots, if it can make any.
func plotSentence(info sandbox.Info) string {
	if info.PythonVersion == "" || !slices.Contains(importable(info), "matplotlib") {
		return ""
	}
	return " plt.show() and display() return plots and pictures as images."
}

// surplusNotes tells the model of the images for which the step had no room.
func (e *execution) surplusNotes() []string {
	if e.Offered <= picture.PerStep {
		return nil
	}
	return []string{fmt.Sprintf("Only the first %d of this step's %d images are shown. Ask for the others in a later step.", picture.PerStep, e.Offered)}
}

// withImages returns a message with text and images, of which the first *hidden are
// left out. It counts *hidden down by those. The text names all of them, since on the
// wire an image has no name.
func withImages(text string, images []provider.Image, hidden *int) provider.Message {
	n := min(*hidden, len(images))
	*hidden -= n
	lines := []string{text}
	for _, image := range images[:n] {
		lines = append(lines, "[An image is left out to save space: "+image.Name+"]")
	}
	m := provider.Message{Text: text}
	if n < len(images) {
		m.Images = slices.Clone(images[n:])
		lines = append(lines, "[Attached: "+imageNames(m.Images)+"]")
	}
	if len(images) > 0 {
		m.Text = joinLines(lines...)
	}
	return m
}

func imageNames(images []provider.Image) string {
	var names []string
	for _, image := range images {
		names = append(names, image.Name)
	}
	return strings.Join(names, ", ")
}

// countImages returns how many images the user gave with steps, and how many their
// actions produced.
func countImages(steps []Step) (given, observed int) {
	for _, step := range steps {
		given, observed = given+len(step.PromptImages), observed+len(step.Images)
	}
	return given, observed
}

// imagesResult is the result of a tool whose function returns nothing but images. The
// value names them, since their bytes would be of no use in the model's context.
func imagesResult(tool string, images ...provider.Image) ToolResult {
	images = slices.Clone(images)
	var marks []string
	for i := range images {
		images[i].Name = cmp.Or(images[i].Name, picture.Name(tool, i, len(images)))
		marks = append(marks, picture.Mark(images[i].Name))
	}
	return ToolResult{Value: Text(joinLines(marks...)), Images: images}
}
