package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/agentsmith/agentsmith/examples/internal/cli"
	"github.com/agentsmith/agentsmith/internal/readline"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/sandbox"
)

// repl ends on exit, EOF or SIGTERM. Ctrl-C drops the input or stops the step.
func (s session) repl(ctx context.Context) error {
	// The program's context ends at the first Ctrl-C, which a REPL must outlive.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // also between two turns
	info := s.box.Info()
	cli.Logf("%s under %s; guards: %s.\nLeave with exit or Ctrl-D.", info.Python, info.Executor, strings.Join(info.Guards, ", "))

	lines := readline.New(ctx, os.Stdin, os.Stderr, maxProgram)
	for more := true; more && ctx.Err() == nil; {
		turn, stop := signal.NotifyContext(ctx, os.Interrupt)
		var err error
		more, err = s.turn(turn, lines)
		interrupted := turn.Err() != nil || errors.Is(err, readline.ErrInterrupted)
		stop()
		if interrupted {
			cli.Logf("\nKeyboardInterrupt")
		} else if err != nil {
			return err
		}
	}
	return nil
}

// turn reads one statement and runs it.
func (s session) turn(ctx context.Context, lines readline.Reader) (more bool, err error) {
	source, more, err := s.read(ctx, lines)
	if slices.Contains([]string{"exit", "exit()", "quit", "quit()"}, strings.TrimSpace(source)) {
		return false, nil
	}
	if err != nil || strings.TrimSpace(source) == "" {
		return more, err
	}
	result, err := s.exec(ctx, source)
	if result.Value != "" {
		_ = show.Write(os.Stdout, result.Value+"\n")
	}
	switch result.Variables {
	case sandbox.RolledBack:
		cli.Logf("Variables are back as they were before this statement.")
	case sandbox.Lost:
		cli.Logf("The variables have been lost.")
	}
	return more, err
}

// read gathers lines until the sandbox's own Python finds them complete, or wrong.
func (s session) read(ctx context.Context, lines readline.Reader) (source string, more bool, err error) {
	// Any other exit status means that the source should run, and show its own error.
	const incomplete = "import codeop, sys; sys.exit(9 * (codeop.compile_command(sys.stdin.read()) is None))"
	for prompt := ">>> "; ; prompt, source = "... ", source+"\n" {
		line, err := lines(ctx, prompt)
		if errors.Is(err, io.EOF) {
			cli.Logf("")
			return source, false, nil
		} else if err != nil {
			return "", true, err
		}
		source += line
		check := sandbox.Command{Args: []string{s.box.Info().Python, "-ISc", incomplete}, Stdin: strings.NewReader(source)}
		if result, err := s.box.Run(ctx, check); err != nil || result.ExitCode != 9 {
			return source, true, err
		}
	}
}
