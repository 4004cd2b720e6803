// Package auto starts the first executor that can confine code on this machine,
// or the one that is named.
//
// It links the containerd client. A program that always uses one executor is
// smaller if it imports that one's package alone.
package auto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/containerd"
	"github.com/agentsmith/agentsmith/sandbox/docker"
	"github.com/agentsmith/agentsmith/sandbox/internal/packages"
	"github.com/agentsmith/agentsmith/sandbox/rlimit"
)

// DefaultImage is what a container runs if [Options.Config] names no image.
const DefaultImage = "python:3.12"

// Names returns the names of the executors, in the order in which they are tried.
func Names() []string { return []string{"rlimit", "containerd", "docker"} }

// Options choose an executor. The zero value takes the first that works.
type Options struct {
	// Name is one of [Names]. If it is empty or "auto", they are tried in turn.
	Name string
	// Candidates, if set, are tried in place of [Names].
	Candidates []string
	// Config describes the sandboxes. With an image it needs a container.
	Config sandbox.Config
	// TaskImages reports that each sandbox will name an image of its own, so that
	// a container is needed and [DefaultImage] is not.
	TaskImages bool
	// ProjectPython reports that Config.Python is for a repository's commands, and
	// may be too old for the executor itself.
	ProjectPython bool
	// Isolation and Warm are for rlimit; see [rlimit.Options].
	Isolation rlimit.Isolation
	Warm      int
	// Runtime and Progress are for containers; see [containerd.Options].
	Runtime  string
	Progress func(sandbox.Progress)
}

// An Executor is one that has been started. The caller closes it.
type Executor struct {
	// Opener has the executor's own type, so a container client can manage images.
	Opener sandbox.Opener
	// Config is that of the options, with the image filled in for a container.
	Config sandbox.Config
	io.Closer
}

// Open opens a sandbox with the executor's Config.
func (e *Executor) Open(ctx context.Context) (sandbox.Sandbox, error) {
	return e.Opener.Open(ctx, e.Config)
}

// Start starts an executor. If none works, the error says why for each.
//
// It also installs the config's Packages, unless they are for interpreters that are not
// known yet. So a wrong name fails once, and no task's time goes into the installation.
func Start(ctx context.Context, o Options) (*Executor, error) {
	if _, err := packages.Parse(o.Config.Packages); err != nil {
		return nil, err
	}
	e, err := o.first(ctx)
	if err != nil || len(o.Config.Packages) == 0 || o.TaskImages || o.ProjectPython {
		return e, err
	}
	box, err := e.Open(ctx)
	if err == nil {
		err = box.Close()
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// first starts the first executor that works.
func (o Options) first(ctx context.Context) (*Executor, error) {
	names := Names()
	if o.Name != "" && o.Name != "auto" {
		names = []string{o.Name}
	} else if len(o.Candidates) > 0 {
		names = o.Candidates
	}
	var failures []error
	for _, name := range names {
		// If rlimit is named all the same, each task with an image says that it cannot run.
		if name == "rlimit" && (o.Config.Image != "" || o.TaskImages && o.Name != name) {
			continue
		}
		e, err := o.start(ctx, name)
		if err == nil {
			return e, nil
		}
		failures = append(failures, err)
		if name == "rlimit" && !errors.Is(err, rlimit.ErrUnconfined) {
			break // a wrong interpreter is no reason to try a container
		}
	}
	return nil, cmp.Or(errors.Join(failures...), errors.New("an image needs the executor containerd or docker"))
}

// start starts the executor of that name. With an error its result is of no use.
func (o Options) start(ctx context.Context, name string) (*Executor, error) {
	if name != "rlimit" && !o.TaskImages {
		o.Config.Image = cmp.Or(o.Config.Image, DefaultImage)
	}
	switch name {
	case "rlimit":
		options := rlimit.Options{Isolation: o.Isolation, Warm: o.Warm}
		if !o.ProjectPython {
			options.Python = o.Config.Python
		}
		server, err := rlimit.NewServer(ctx, options)
		return &Executor{server, o.Config, server}, err
	case "containerd":
		client, err := containerd.New(ctx, containerd.Options{Runtime: o.Runtime, Progress: o.Progress})
		return &Executor{client, o.Config, client}, err
	case "docker":
		client, err := docker.New(ctx, docker.Options{Runtime: o.Runtime, Progress: o.Progress})
		return &Executor{client, o.Config, client}, err
	}
	return nil, fmt.Errorf("there is no executor %q: want auto, rlimit, containerd or docker", name)
}
