package container

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/sandbox"
	"github.com/agentsmith/agentsmith/sandbox/internal/packages"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

// Capabilities are those of root in a [sandbox.System]. Without SYS_PTRACE the
// supervisor's memory and descriptors stay closed to it.
const Capabilities = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"

// A StartFunc is an [Opener.Start].
type StartFunc = func(context.Context, *Plan) (session.Transport, error)

// AllowsSetID reports whether set-id programs such as sudo may work in a
// [sandbox.System]. The supervisor can install a filter only if they do not.
func (p *Plan) AllowsSetID() bool { return p.Policy == nil }

// EnsureImage pulls an image unless it is present.
func (o *Opener) EnsureImage(ctx context.Context, image string) error {
	return o.ensureImage(ctx, image)
}

// OpenSystem implements [sandbox.SystemOpener]. The executor's asRoot starts a
// container with [Capabilities] and with the system's limit on processors.
func (o *Opener) OpenSystem(ctx context.Context, s sandbox.System, asRoot StartFunc) (sandbox.Sandbox, error) {
	switch c := s.Config; {
	case c.Workspace != "" || len(c.Write) > 0:
		return nil, fmt.Errorf("%s: a sandbox in which code is root can share no writable path of the host", o.Name)
	case c.Image == "" || !(s.CPUs >= 0):
		return nil, fmt.Errorf("%s: a system needs an image, and a number of CPUs that is not negative", o.Name)
	}
	box, err := o.openSystem(ctx, s, asRoot, nil)
	if s.PythonImage == "" || !strings.Contains(fmt.Sprint(err), noPython) {
		return box, err
	}
	lent, err := o.lendPython(ctx, s.PythonImage)
	if err != nil {
		return nil, fmt.Errorf("%s has no Python, and %s cannot lend its own: %w", s.Config.Image, s.PythonImage, err)
	}
	s.Config.Python = path.Join(lent.Guest, "bin/python3")
	return o.openSystem(ctx, s, asRoot, []Mount{lent})
}

func (o *Opener) openSystem(ctx context.Context, s sandbox.System, asRoot StartFunc, mounts []Mount) (_ sandbox.Sandbox, err error) {
	c := s.Config
	atRoot := path.Clean(c.Mount) == "/"
	if atRoot || c.Mount == "" { // an empty one could make the caller the container's user
		c.Mount = "/workspace"
	}
	if len(c.Packages) > 0 {
		c, err = o.installFor(ctx, c, mounts)
		if err != nil {
			return nil, err
		}
	}
	var started atomic.Bool
	return o.variant(mounts, func(ctx context.Context, p *Plan) (session.Transport, error) {
		if started.Swap(true) { // a sandbox that is opened beside this one is an ordinary one
			return o.Start(ctx, p)
		}
		if atRoot { // which the disk limit measures as the rest
			p.Info.Workspace, p.Shared = "/", nil
		}
		p.Info.Guards = slices.DeleteFunc(p.Info.Guards, func(guard string) bool { return guard == sandbox.GuardSyscalls })
		return asRoot(ctx, p)
	}).Open(ctx, c)
}

// installFor provides the config's packages. They are built in an ordinary container,
// since that needs no privilege.
func (o *Opener) installFor(ctx context.Context, c sandbox.Config, mounts []Mount) (sandbox.Config, error) {
	if err := o.ensureImage(ctx, c.Image); err != nil {
		return c, err
	}
	digest, err := o.Digest(ctx, c.Image)
	if err != nil {
		return c, fmt.Errorf("%s: %s: %w", o.Name, c.Image, err)
	}
	return packages.Provide(ctx, o.variant(mounts, o.Start), fmt.Sprintln("image", digest, c.Python), c)
}

// variant returns an opener whose containers have further mounts and another start.
// They are closed with o's own.
func (o *Opener) variant(mounts []Mount, start StartFunc) sandbox.Opener {
	other := &Opener{Engine: o.Engine, NoPull: o.NoPull, Progress: o.Progress, Has: o.Has, Digest: o.Digest, Pull: o.Pull}
	other.MountsFiles = o.MountsFiles || len(mounts) > 0
	other.Start = func(ctx context.Context, p *Plan) (session.Transport, error) {
		p.Mounts = slices.Concat(mounts, p.Mounts)
		return start(ctx, p)
	}
	return sandbox.OpenerFunc(func(ctx context.Context, c sandbox.Config) (sandbox.Sandbox, error) {
		box, err := other.Open(ctx, c)
		if err != nil {
			return nil, err
		}
		o.opening.RLock()
		defer o.opening.RUnlock()
		if o.closed {
			return nil, errors.Join(sandbox.ErrClosed, box.Close())
		}
		box.(*session.Session).AfterClose = func() error {
			o.open.Delete(box)
			return nil
		}
		o.open.Store(box, nil)
		return box, nil
	})
}
