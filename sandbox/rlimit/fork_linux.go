package rlimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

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
	if spec.inherited == nil && len(b.plan.Shared) > 0 {
		spec.inherited, spec.config.Workspace = &b.plan.grants, ""
	}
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
		c, work := treeCopy{ctx: preparing, left: b.config.Limits.Disk}, share{path: b.plan.Folder + "/work"}
		if len(b.plan.grants.workspace) > 0 {
			work = b.plan.grants.workspace[0]
		}
		return cmp.Or(
			c.copyRoot(work, fork.plan.Folder+"/work", fork.plan.inside),
			c.copyRoot(share{path: b.plan.Folder + "/home"}, fork.plan.Folder+"/home", nil),
			c.copyRoot(share{path: b.plan.Folder + "/tmp"}, fork.plan.Folder+"/tmp", nil))
	})
	if err := group.Wait(); err != nil || from.PID == 0 { // then no step has run yet
		return err
	}
	// The watchdog counts only a share of what the worker has in common with the fork server.
	limit := b.config.Limits.Memory + b.launcher.resident()
	copying, cancel := context.WithTimeoutCause(ctx, b.config.Limits.Time+cleanUpTime, errors.New("the copy of Python does not stand still"))
	defer cancel()
	if err := transplant.Copy(copying, transplant.Process(from), transplant.Process(to), limit); err != nil {
		return cmp.Or(ctx.Err(), context.Cause(copying), err)
	}
	return fork.Thaw(ctx, b.Session)
}

// inherit completes the plan of a fork. The original's code may have changed, and may yet
// change, any path inside a directory that it can write. So the supervisor checks those as it
// binds them: a link could lead anywhere, and what is read-only could have been moved.
func (p *plan) inherit(from grants, sys *system) {
	p.Pins = map[string]uint64{}
	all := slices.Concat(from.workspace, from.others)
	for i, s := range slices.Concat(all, sys.readable) { // the interpreter may lie in the workspace
		if !slices.ContainsFunc(all, func(dir share) bool { return dir.writable && within(filepath.Dir(s.path), dir.path) }) {
			continue
		}
		p.Pins[s.path] = 0
		if !s.writable && i < len(all) { // the system was surveyed before the original was opened
			p.Pins[s.path] = s.info.Sys().(*syscall.Stat_t).Ino
		}
	}
	for _, s := range from.workspace {
		p.mountWorkspace(s.name, s.path, sys)
	}
}

// mountWorkspace shows the private workspace at the guest path where the original has a
// directory of the host. What else is shared inside that directory stays shared.
func (p *plan) mountWorkspace(name, path string, sys *system) {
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
	shared := slices.Concat(sys.readable, p.grants.others)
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
}
