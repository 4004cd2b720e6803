// Package console shows an agent's work as text: the steps of a run as they
// happen, what they cost, and the images that are pulled for them.
//
// A model and its code can write escape sequences that drive a terminal. Nothing
// here lets them through to one.
package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/picture"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/provider"
	"github.com/agentsmith/agentsmith/sandbox"
)

// These are terminal styles, as parameters of the SGR escape sequence.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// Hooks returns hooks that show the steps of one run at a time on w. A terminal
// gets colours, unless NO_COLOR is set.
func Hooks(w io.Writer) agent.Hooks {
	v := view{w: w, color: show.IsTerminal(w) && os.Getenv("NO_COLOR") == ""}
	return agent.Hooks{BeforeStep: v.beforeStep, OnWait: v.onWait, BeforeAction: v.beforeAction, OnOutput: onOutput, AfterStep: v.afterStep}
}

// A view prints steps. It ignores a failure to write, which is no reason to stop a run.
type view struct {
	w     io.Writer
	color bool
}

// maxText is how many bytes of one text are printed.
const maxText = 3000

func (v view) beforeStep(ctx context.Context, step agent.Step) (context.Context, error) {
	v.print(bold, "", fmt.Sprintf("Step %d", step.Number))
	v.images("  ", step.PromptImages)
	return v.follow(ctx), nil
}

func (v view) onWait(_ context.Context, w provider.Wait) {
	v.print(yellow, "  ", fmt.Sprintf("Waiting %.1f s: %v", w.Duration.Seconds(), w.Cause))
}

func (v view) beforeAction(_ context.Context, step agent.Step) error {
	v.print("", "  ", step.Action.Thought)
	v.print(cyan, "  │ ", step.Source())
	return nil
}

func (v view) afterStep(ctx context.Context, step agent.Step) error {
	style, output := "", unseen(ctx, step.Output)
	switch step.Outcome {
	case agent.OutcomeNoReply: // Run's error says why
		return nil
	case agent.OutcomeSuspended:
		v.print(yellow, "  ", "Waiting for a decision.")
	case agent.OutcomeUnusable: // it had no action, so nothing of the reply has been shown
		v.print(faint, "  ", step.Reply.Message.Text)
	case agent.OutcomeFailed:
		style = red
	}
	v.print(style, "  > ", output)
	v.images("  > ", step.Images)
	v.print(yellow, "  ! ", strings.Join(step.Notes, "\n"))
	v.print(yellow, "  warning: ", strings.Join(step.Reply.Warnings, "\n"))
	if step.Outcome == agent.OutcomeAnswered {
		v.print(green, "  ", "Answer given.")
	}
	v.print(faint, "  ", show.Spent(step.Reply.Usage, step.Reply.Latency+step.Reply.Waited+step.Duration))
	return nil
}

// images names each of images, with the size in which the model gets it.
func (v view) images(prefix string, images []provider.Image) {
	for _, image := range images {
		width, height := picture.Size(image.Data)
		v.print(faint, prefix, fmt.Sprintf("Image: %s, %d×%d", image.Name, width, height))
	}
}

// print shows each line of text after prefix, and nothing for a blank text.
func (v view) print(style, prefix, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	for line := range strings.Lines(Plain(clip.Middle(strings.Trim(text, "\n"), maxText))) {
		line = prefix + strings.TrimSuffix(line, "\n")
		if v.color && style != "" {
			line = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
		fmt.Fprintln(v.w, line)
	}
}

// Pulls returns a function, for an executor's Progress option, that prints a line
// on w for each layer of an image and for each pause. It is safe for concurrent use.
func Pulls(w io.Writer) func(sandbox.Progress) {
	var mu sync.Mutex
	shown := map[string]int{} // the number of layers, by image
	return func(p sandbox.Progress) {
		mu.Lock()
		defer mu.Unlock()
		if p.Pause > 0 {
			show.Line(w, "Pulling %s: the registry's rate limit is reached; trying again in %v (docker login may raise the limit)", p.Image, p.Pause)
			return
		}
		if layers, seen := shown[p.Image]; seen && layers == p.Layers {
			return
		}
		shown[p.Image] = p.Layers
		size := ""
		if p.TotalBytes > 0 {
			size = fmt.Sprintf(", %d of %d MiB", p.Bytes>>20, p.TotalBytes>>20)
		}
		show.Line(w, "Pulling %s: %d of %d layers%s", p.Image, p.Layers, p.TotalLayers, size)
	}
}

// Plain returns text without the control characters that could drive a terminal
// or reorder what it shows. Use it on an answer before you print it.
func Plain(text string) string { return show.Plain(text) }
