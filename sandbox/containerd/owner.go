package containerd

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/agentsmith/agentsmith/sandbox/internal/container"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

//go:embed janitor.sh
var janitorScript string

const dirPrefix = "agentsmith-containerd-"

// An owner marks a client's containers, so that they can be removed if it dies.
// Its directory holds their pipes, and a file that is locked while it lives.
type owner struct {
	dir  string
	lock *flock.Flock
	// The janitor waits for its input to end, as that does when this program dies.
	janitor      *exec.Cmd
	janitorInput io.Closer
}

// prefixOf returns how the names of the containers start whose owner has dir.
func prefixOf(dir string) string {
	return "agentsmith-" + strings.TrimPrefix(filepath.Base(dir), dirPrefix) + "-"
}

// mark is the content of the lock file: a version, and where the containers are.
func mark(o Options) string { return "1\n" + o.Address + "\n" + o.Namespace + "\n" }

func newOwner(o Options) (*owner, error) {
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), dirPrefix+session.NewID()[:10]))
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	w := &owner{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := w.start(o); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

// hosts returns the file that is /etc/hosts in a container without a network.
func (w *owner) hosts() string { return filepath.Join(w.dir, "hosts") }

func (w *owner) start(o Options) error {
	// The lock comes before the mark, or a sweep could take this owner for dead.
	if err := w.lock.Lock(); err != nil {
		return err
	}
	if err := os.WriteFile(w.lock.Path(), []byte(mark(o)), 0o600); err != nil {
		return err
	}
	if err := os.WriteFile(w.hosts(), []byte("127.0.0.1 localhost\n::1 localhost\n"), 0o644); err != nil {
		return err
	}
	ctr, err := exec.LookPath("ctr")
	if err != nil {
		return nil // the next client's sweep remains
	}
	w.janitor = exec.Command("/bin/sh", "-c", janitorScript, "agentsmith-janitor", ctr, o.Address, o.Namespace, prefixOf(w.dir), w.dir)
	w.janitor.SysProcAttr = container.Detached()
	w.janitorInput, err = w.janitor.StdinPipe()
	if err != nil {
		return err
	}
	return w.janitor.Start()
}

// close removes the directory first, which tells the janitor that there is nothing to do.
func (w *owner) close() error {
	err := os.RemoveAll(w.dir)
	w.lock.Close()
	if w.janitorInput != nil {
		w.janitorInput.Close()
		_ = w.janitor.Wait()
	}
	return err
}

// sweep removes what dead clients of the same daemon and namespace have left.
// What it cannot remove waits for the next sweep.
func (c *Client) sweep(ctx context.Context) {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), dirPrefix+"*", "lock"))
	for _, path := range locks {
		// Anybody can write to the temporary directory, and so name containers to remove.
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || !container.OwnFile(info) {
			continue
		}
		if text, _ := os.ReadFile(path); string(text) != mark(c.options) {
			continue
		}
		lock, dir := flock.New(path, flock.SetFlag(os.O_RDONLY)), filepath.Dir(path)
		if dead, _ := lock.TryLock(); dead && c.removeAll(ctx, prefixOf(dir)) == nil {
			_ = os.RemoveAll(dir)
		}
		lock.Close()
	}
}
