package rlimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
	"github.com/agentsmith/agentsmith/sandbox/internal/transplant"
)

// Fork implements [sandbox.Forker]. It opens a sandbox like any other, and copies files
// and memory into it. Package transplant says why.
func (b *box) Fork(ctx context.Context) (sandbox.Sandbox, error) {
	if b.mode != Namespaces {
		// Without mounts of its own, the paths in a copy's variables would lead to the original's files.
		return nil, fmt.Errorf("rlimit: only a sandbox with namespaces can be forked, and this is in the mode %s: %w", b.mode, errors.ErrUnsupported)
	}
	select {
	case b.forking <- struct{}{}: // so that forks wait for each other, where a step would be refused
		defer func() { <-b.forking }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	release, err := b.Hold()
	if err != nil {
		return nil, err
	}
	defer release()

	spec := b.spec
	spec.mount, spec.config.Workspace = cmp.Or(spec.mount, spec.config.Workspace), ""
	fork, err := b.server.open(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("rlimit: fork: %w", err)
	}
	if err := b.copyTo(ctx, fork); err != nil {
		return nil, errors.Join(fmt.Errorf("rlimit: fork: %w", err), fork.Close())
	}
	return fork, nil
}

// copyTo copies the files before the memory, which may have some of them mapped. No
// code runs in the fork until both are there.
func (b *box) copyTo(ctx context.Context, fork *box) error {
	var from, to session.Spare
	group, preparing := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		from, err = b.Freeze(preparing, false)
		return err
	})
	group.Go(func() (err error) {
		to, err = fork.Freeze(preparing, true)
		return err
	})
	group.Go(func() error {
		c := treeCopy{ctx: preparing, left: b.config.Limits.Disk}
		return cmp.Or(
			c.copyRoot(cmp.Or(b.config.Workspace, b.plan.Folder+"/work"), fork.plan.Folder+"/work", fork.plan.inside),
			c.copyRoot(b.plan.Folder+"/home", fork.plan.Folder+"/home", nil),
			c.copyRoot(b.plan.Folder+"/tmp", fork.plan.Folder+"/tmp", nil))
	})
	if err := group.Wait(); err != nil || from.PID == 0 { // then no step has run yet
		return err
	}
	// The watchdog counts only a share of what the worker has in common with the fork server.
	limit := b.config.Limits.Memory + b.launcher.resident()
	copying, cancel := context.WithTimeoutCause(ctx, b.config.Limits.Time+cleanUpTime, errors.New("Python does not stand still"))
	defer cancel()
	if err := transplant.Copy(copying, transplant.Process(from), transplant.Process(to), limit); err != nil {
		return cmp.Or(ctx.Err(), context.Cause(copying), err)
	}
	return fork.Thaw(ctx)
}

// mountWorkspace shows the private workspace at the guest path where the original has a
// directory of the host. What else is shared inside that directory stays shared.
func (p *plan) mountWorkspace(name string, sys *system) error {
	path, err := filepath.EvalSymlinks(name)
	if err != nil {
		return err
	}
	if _, covered := p.cover(path); covered {
		p.exists[path] = true
	}
	p.mount("bind", path, "work", true)
	p.link(name, path)
	p.Info.Workspace = name
	if p.Handled != 0 {
		p.allow(path, true, accessAll)
	}

	// The mount has covered all that was below it.
	inner := root{exists: map[string]bool{path: true}}
	shared := slices.Concat(sys.readable, shares(p.Config.Read, false), shares(p.Config.Write, true))
	slices.SortStableFunc(shared, func(a, b share) int { return cmp.Compare(a.path, b.path) })
	for _, s := range shared {
		if rest, inside := strings.CutPrefix(s.path, path+"/"); inside {
			inner.bind(s)
			p.inside = append(p.inside, rest)
		}
	}
	for _, step := range p.Mounts { // those that hide the host's sockets
		if _, covered := inner.cover(step[1]); covered && step[2] == "/dev/null" {
			inner.add(step[0], step[1], step[2])
		}
	}
	p.Mounts = append(p.Mounts, inner.Mounts...)
	return nil
}
