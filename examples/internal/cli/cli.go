// Package cli holds what the example programs share: their flags, their exit
// statuses and what they do at their end.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/agentsmith/agentsmith/bench/output"
	"github.com/agentsmith/agentsmith/internal/show"
	"github.com/agentsmith/agentsmith/internal/textfile"
)

// Main runs a program and exits: with 0 if it did its job, 2 on bad usage and
// 1 on any other error. Ctrl-C, SIGTERM, a closed terminal or a closed pipe ends
// the context. A second Ctrl-C or SIGTERM ends the process.
func Main(name, usage string, run func(context.Context, *Program) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	p := New(usage, os.Args[1:])
	p.exporter = &exporter{program: name}
	err := p.Run(untilHangup(ctx), run)
	p.exporter.flush()
	if err == nil && p.Status != 0 {
		os.Exit(p.Status)
	}
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return
	}
	Logf("%s: %s", name, err)
	if _, ok := errors.AsType[usageError](err); ok {
		Logf("See --help.")
		os.Exit(2)
	}
	os.Exit(1)
}

// A Program is a command line, its flags, and what is left to do at its end.
//
// A program adds its flags, calls Parse, states its rules with Require, and gathers
// what it needs, such as a model and tools. Those steps return no errors. As with a
// [bufio.Scanner], the first one is recorded and the later steps do nothing. Whatever
// the work cannot begin without, such as [Program.Start], then returns that error,
// as [Program.Check] does.
type Program struct {
	*pflag.FlagSet
	// CommandLine holds the arguments as they were given, flags included.
	CommandLine []string
	// Status is the exit status if there is no error.
	Status int

	err     error          // the first thing that was wrong
	checks  []func()       // of the groups of flags
	closers []io.Closer    // in the order of their opening
	finish  []func() error // whose errors make the program fail

	exporter *exporter // of telemetry; only a program that Main runs has one
}

// New returns a program whose help starts with usage.
func New(usage string, args []string) *Program {
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	fs.SortFlags = false
	fs.Usage = func() { fmt.Printf("%s\n\nFlags:\n%s", usage, fs.FlagUsagesWrapped(110)) }
	return &Program{FlagSet: fs, CommandLine: args}
}

// Run calls run and then closes the program.
func (p *Program) Run(ctx context.Context, run func(context.Context, *Program) error) (err error) {
	defer func() { err = errors.Join(err, p.Close()) }() // after a panic too, which must leave no copy behind
	return run(ctx, p)
}

// Sub returns a program with flags of its own, which ends when p does.
func (p *Program) Sub(usage string, args []string) *Program {
	sub := New(usage, args)
	sub.exporter = p.exporter
	p.finish = append(p.finish, sub.Close)
	return sub
}

// Close closes what [Open] has opened, and returns the errors that waited for the end.
func (p *Program) Close() (err error) {
	for _, c := range slices.Backward(p.closers) {
		c.Close()
	}
	for _, finish := range p.finish {
		err = errors.Join(err, finish())
	}
	return err
}

// Parse parses the command line, of which at most maxArgs may be other than flags.
// After the flag --ids they are further ids instead: --ids 11 12 13.
func (p *Program) Parse(maxArgs int) {
	err := p.FlagSet.Parse(p.CommandLine)
	p.Require(err == nil, "%w", err)
	p.Require(p.NArg() <= maxArgs || p.Changed("ids"), "unexpected argument %q", p.Arg(maxArgs))
	if p.Changed("ids") {
		for _, id := range p.Args() {
			err := p.Set("ids", id)
			p.Require(err == nil, "%w", err)
		}
	}
}

// Require makes it bad usage, with that message, if ok is false.
func (p *Program) Require(ok bool, format string, args ...any) {
	if !ok {
		p.Fail(Usagef(format, args...))
	}
}

// Fail records err, which may be nil, unless something was wrong before.
func (p *Program) Fail(err error) { p.err = cmp.Or(p.err, err) }

// Check has the groups of flags check and read their values, and returns the first
// thing that was wrong. That is [pflag.ErrHelp] for --help.
func (p *Program) Check() error {
	for _, check := range p.checks {
		if p.err == nil {
			check()
		}
	}
	p.checks = nil
	return p.err
}

// Do takes a step and records its error, unless something was wrong before.
func (p *Program) Do(step func() error) {
	if p.Check() == nil {
		p.Fail(step())
	}
}

// Get is [Program.Do] for a step with a result, which counts only if [Program.Check]
// then returns nil.
func Get[T any](p *Program, step func() (T, error)) (result T) {
	if p.Check() == nil {
		result, p.err = step()
	}
	return result
}

// Open is [Get] for something that is closed at the program's end. As with a
// deferred Close, the error of that is dropped.
func Open[T io.Closer](p *Program, open func() (T, error)) T {
	opened := Get(p, open)
	if p.err == nil {
		p.closers = append(p.closers, opened)
	}
	return opened
}

// Protect makes it bad usage if writing to the flag --output would destroy the file
// input, which the message calls what.
func (p *Program) Protect(input, what string) {
	a, errA := os.Stat(p.Lookup("output").Value.String())
	b, errB := os.Stat(input)
	p.Require(errA != nil || errB != nil || !a.Mode().IsRegular() || !os.SameFile(a, b), "--output would replace %s", what)
}

// MissingDB reports whether path names a database file that does not exist, and which
// opening would therefore make.
func MissingDB(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist) && !strings.Contains(path, "://")
}

// RequireDB makes it an error if a database that is only to be read is missing.
func (p *Program) RequireDB(path string) {
	if MissingDB(path) {
		p.Fail(fmt.Errorf("there is no database %s: name one with --db, or make it with bench run", path))
	}
}

// Output returns the file at path, or standard output. If an earlier file stays
// for holding more, the program fails at its end, so that no script takes that
// file for this run's.
func (p *Program) Output(path string) *output.File {
	fail := func(err error) { p.finish = append(p.finish, func() error { return err }) }
	return &output.File{Path: path, Stdout: os.Stdout, Stderr: os.Stderr, OnKept: fail}
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that makes [Main] exit with status 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// JoinDistinct is [errors.Join] with each message once, as for a key that several models lack.
func JoinDistinct(errs ...error) error {
	var distinct []error
	for len(errs) > 0 {
		err := errs[0]
		errs = errs[1:]
		if joined, ok := err.(interface{ Unwrap() []error }); ok && err.Error() == errors.Join(joined.Unwrap()...).Error() {
			errs = slices.Concat(joined.Unwrap(), errs)
		} else if err != nil && !slices.ContainsFunc(distinct, func(seen error) bool { return seen.Error() == err.Error() }) {
			distinct = append(distinct, err)
		}
	}
	return errors.Join(distinct...)
}

// Logf prints a line on standard error. Nothing in it can drive the terminal.
func Logf(format string, args ...any) { show.Line(os.Stderr, format, args...) }

// ReadDocument reads an issue or a specification from a file, or from standard
// input for "-". One that is blank is an error, which calls it by kind.
func (p *Program) ReadDocument(ctx context.Context, kind, path string, limit int64) string {
	text := Get(p, func() (string, error) { return textfile.ReadDocument(ctx, path, os.Stdin, limit) })
	if strings.TrimSpace(text) == "" {
		p.Fail(fmt.Errorf("the %s is empty", kind))
	}
	return text
}
