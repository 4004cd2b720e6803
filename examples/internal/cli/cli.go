// Package cli holds what the example programs share: flags, exit statuses, the
// live view of a run and the batch of many.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/pflag"
)

// Main runs a program and exits: with 0 if it did its job, 2 on bad usage and
// 1 on any other error. Ctrl-C, SIGTERM, a closed terminal or a closed pipe ends
// the context. A second Ctrl-C or SIGTERM ends the process.
func Main(name string, run func(ctx context.Context, args []string) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	err := run(untilHangup(ctx), os.Args[1:])
	for _, finish := range exit.funcs {
		err = errors.Join(err, finish())
	}
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", name, Plain(err.Error()))
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintln(os.Stderr, "See --help.")
		os.Exit(2)
	}
	os.Exit(1)
}

var exit struct {
	sync.Mutex
	funcs []func() error
}

// atExit has [Main] call f once the program has run, and report its error.
func atExit(f func() error) {
	exit.Lock()
	defer exit.Unlock()
	exit.funcs = append(exit.funcs, f)
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that makes [Main] exit with status 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// NewFlags returns a flag set whose help starts with usage.
func NewFlags(usage string) *pflag.FlagSet {
	fs := pflag.NewFlagSet("", pflag.ContinueOnError)
	fs.SortFlags = false
	fs.Usage = func() { fmt.Printf("%s\n\nFlags:\n%s", usage, fs.FlagUsagesWrapped(110)) }
	return fs
}

// Parse parses args, of which at most maxArgs may be other than flags. If
// there is a flag --ids, they are further ids instead: --ids 11 12 13.
func Parse(fs *pflag.FlagSet, args []string, maxArgs int) error {
	if err := fs.Parse(args); err != nil {
		return usageError{err}
	}
	if fs.Changed("ids") {
		for _, id := range fs.Args() {
			if err := fs.Set("ids", id); err != nil {
				return usageError{err}
			}
		}
	} else if fs.NArg() > maxArgs {
		return Usagef("unexpected argument %q", fs.Arg(maxArgs))
	}
	return nil
}
