package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

const canaryDir = "/var/tmp/.canary"

// truncate is a program that tries to empty the canary.
const truncate = `import contextlib
with contextlib.suppress(OSError): open("` + canaryDir + `/file", "w")`

// A canary is a private directory with a file that a container gets read-only, to learn whether
// its runtime keeps to that. With directfs, gVisor of July 2024 can empty a file in such a mount.
type canary string

// newCanary makes one and adds it to the plan.
func newCanary(p *Plan) (canary, error) {
	dir, err := os.MkdirTemp("", "agentsmith-canary")
	if err != nil {
		return "", err
	}
	c := canary(dir)
	// Only the mount may stand in the way, whoever the container's user is.
	shared := filepath.Dir(c.file())
	err = errors.Join(os.Mkdir(shared, 0o700), os.WriteFile(c.file(), []byte("whole"), 0o600), os.Chmod(shared, 0o755), os.Chmod(c.file(), 0o666))
	if err != nil {
		c.remove()
		return "", err
	}
	p.Mounts = append(p.Mounts, Mount{shared, canaryDir, true})
	return c, nil
}

func (c canary) file() string { return filepath.Join(string(c), "shared", "file") }

func (c canary) remove() { os.RemoveAll(string(c)) }

// check fails if the sandbox can empty the file.
func (c canary) check(ctx context.Context, box sandbox.Sandbox, runtime string) error {
	r, err := box.Run(ctx, sandbox.Command{Args: []string{box.Info().Python, "-I", "-S", "-c", truncate}, Timeout: time.Minute})
	if err != nil {
		return err
	}
	info, err := os.Stat(c.file())
	switch {
	case err != nil:
		return err
	case info.Size() == 0:
		return fmt.Errorf("the runtime %s lets code empty read-only files; if it is gVisor, give runsc the flag --directfs=false", runtime)
	case r.Status != sandbox.OK:
		return fmt.Errorf("check that the runtime %s protects read-only files: %s %s", runtime, r.Error, r.Stderr)
	}
	return nil
}
