package main

import (
	"context"
	"errors"
	"log"
	"os/exec"
	"time"

	"github.com/agentsmith/agentsmith/internal/tools/must"
	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// tiny is a step whose own work takes no time.
const tiny = "x = 1"

func (b *benchmark) server(warm int) *rlimit.Server {
	options := b.options
	options.Warm = warm
	return must.Get(rlimit.NewServer(context.Background(), options))
}

// session opens a sandbox on a server with a pool, and runs setup in it.
func (b *benchmark) session(setup string) (box sandbox.Sandbox, end func()) {
	server := b.server(b.options.Warm)
	box = open(server)
	step(box, setup)
	return box, func() { must.Do(errors.Join(box.Close(), server.Close())) }
}

func (b *benchmark) guards() []string {
	box, end := b.session(tiny)
	defer end()
	return box.Info().Guards
}

func (b *benchmark) canFork() bool {
	box, end := b.session(tiny)
	defer end()
	fork, err := sandbox.Fork(context.Background(), box)
	if errors.Is(err, errors.ErrUnsupported) {
		return false
	}
	must.Do(must.Get(fork, err).Close())
	return true
}

func open(opener sandbox.Opener) sandbox.Sandbox {
	return must.Get(opener.Open(context.Background(), sandbox.Config{}))
}

func step(box sandbox.Sandbox, source string) time.Duration {
	start := time.Now()
	r := must.Get(box.Exec(context.Background(), sandbox.Code{Source: source}))
	if r.Status != sandbox.OK {
		log.Fatalf("%s: %s", source, r.Error)
	}
	return time.Since(start)
}

// firstResult times the making of a sandbox and its first step, but not its closing.
func firstResult(create func() sandbox.Sandbox, source string) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		box := create()
		step(box, source)
		elapsed := time.Since(start)
		must.Do(box.Close())
		return elapsed
	}
}

func (b *benchmark) barePython() contender {
	return trial(func() (func() time.Duration, func()) {
		return func() time.Duration {
			start := time.Now()
			must.Do(exec.Command(b.options.Python, "-I", "-c", tiny).Run())
			return time.Since(start)
		}, func() {}
	}).take
}

func (b *benchmark) openCold() contender {
	return trial(func() (func() time.Duration, func()) {
		options := b.options
		options.Warm = 0
		return firstResult(func() sandbox.Sandbox { return open(options) }, tiny), func() {}
	}).take
}

func (b *benchmark) openServed(warm int) contender {
	return trial(func() (func() time.Duration, func()) {
		server := b.server(warm)
		return firstResult(func() sandbox.Sandbox { return open(server) }, tiny), func() { must.Do(server.Close()) }
	}).take
}

func (b *benchmark) step(setup, source string) contender {
	return trial(func() (func() time.Duration, func()) {
		box, end := b.session(setup)
		return func() time.Duration { return step(box, source) }, end
	}).take
}

func (b *benchmark) fork(setup, source string) contender {
	return trial(func() (func() time.Duration, func()) {
		box, end := b.session(setup)
		return firstResult(func() sandbox.Sandbox { return must.Get(sandbox.Fork(context.Background(), box)) }, source), end
	}).take
}
