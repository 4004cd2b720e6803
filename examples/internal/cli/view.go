package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/provider"
)

// Terminal styles.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// LiveView returns hooks that show one run's steps on w as they happen.
func LiveView(w io.Writer) agent.Hooks {
	v := &view{w: w, color: isTerminal(w) && os.Getenv("NO_COLOR") == ""}
	return agent.Hooks{BeforeStep: v.beforeStep, OnWait: v.onWait, BeforeAction: v.beforeAction, AfterStep: v.afterStep}
}

type view struct {
	w     io.Writer
	color bool
}

func (v *view) beforeStep(ctx context.Context, step agent.Step) (context.Context, error) {
	v.print(bold, "", fmt.Sprintf("Step %d", step.Number))
	return ctx, nil
}

func (v *view) onWait(_ context.Context, w provider.Wait) {
	v.print(yellow, "  ", fmt.Sprintf("Waiting %.1f s: %v", w.Duration.Seconds(), w.Cause))
}

func (v *view) beforeAction(_ context.Context, step agent.Step) error {
	v.print("", "  ", step.Action.Thought)
	v.print(cyan, "  │ ", step.Source())
	return nil
}

func (v *view) afterStep(_ context.Context, step agent.Step) error {
	style := ""
	switch step.Outcome {
	case agent.OutcomeUnusable:
		v.print(faint, "  ", step.Reply.Message.Text)
	case agent.OutcomeFailed:
		style = red
	}
	v.print(style, "  > ", step.Output)
	v.print(yellow, "  ! ", strings.Join(step.Notes, "\n"))
	v.print(yellow, "  warning: ", strings.Join(step.Reply.Warnings, "\n"))
	if step.Outcome == agent.OutcomeAnswered {
		v.print(green, "  ", "Answer given.")
	}
	took := step.Reply.Latency + step.Reply.Waited + step.Duration
	v.print(faint, "  ", Spent(step.Reply.Usage, took))
	return nil
}

func (v *view) print(style, prefix, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	for line := range strings.Lines(Plain(clip.Middle(strings.Trim(text, "\n"), 3000))) {
		line = prefix + strings.TrimSuffix(line, "\n")
		if v.color && style != "" {
			line = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
		fmt.Fprintln(v.w, line)
	}
}

// Plain returns text without the control characters that could drive a terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			return '\uFFFD'
		}
		return r
	}, text)
}

// Spent words the tokens, time and cost of a step or a run.
func Spent(u provider.Usage, took time.Duration) string {
	about := ""
	if u.Estimated {
		about = "about "
	}
	return fmt.Sprintf("%s%d tokens in, %d out, %.1f s, %s", about, u.Input, u.Output, took.Seconds(), Cost(u))
}

// Cost words the dollars of u.
func Cost(u provider.Usage) string {
	if u.Dollars == nil {
		return "cost unknown"
	}
	return fmt.Sprintf("$%.4f", *u.Dollars)
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
