package containerd

import (
	_ "embed"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox/internal/container"
	"github.com/agentsmith/agentsmith/sandbox/internal/session"
)

//go:embed janitor.sh
var janitorScript string

const dirPrefix = "agentsmith-containerd-"

// An owner marks a client's containers, so that they can be removed if it dies.
// Its directory holds their pipes, and a file that is locked while it lives.
type owner struct {
	prefix   string // of its containers' names
	dir      string
	lock     *os.File
	janitor  *exec.Cmd
	lifeline io.Closer // the janitor's input
}

func prefixOf(dir string) string {
	return "agentsmith-" + strings.TrimPrefix(filepath.Base(dir), dirPrefix) + "-"
}

// mark is the content of the lock file.
func mark(o Options) string { return "1\n" + o.Address + "\n" + o.Namespace + "\n" }

func newOwner(o Options) (*owner, error) {
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), dirPrefix+session.NewID()[:10]))
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	w := &owner{prefix: prefixOf(dir), dir: dir}
	if err := w.settle(o); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *owner) hosts() string { return filepath.Join(w.dir, "hosts") }

func (w *owner) settle(o Options) (err error) {
	if w.lock, err = os.Create(filepath.Join(w.dir, "lock")); err != nil {
		return err
	}
	if err := tryLock(w.lock); err != nil {
		return err
	}
	if _, err := w.lock.WriteString(mark(o)); err != nil {
		return err
	}
	if err := os.WriteFile(w.hosts(), []byte("127.0.0.1 localhost\n::1 localhost\n"), 0o644); err != nil {
		return err
	}
	ctr, err := exec.LookPath("ctr")
	if err != nil {
		return nil // sweep remains
	}
	janitor := exec.Command("/bin/sh", "-c", janitorScript, "agentsmith-janitor", ctr, o.Address, o.Namespace, w.prefix, w.dir)
	janitor.SysProcAttr = container.Detached()
	if w.lifeline, err = janitor.StdinPipe(); err != nil {
		return err
	}
	if err = janitor.Start(); err == nil {
		w.janitor = janitor
	}
	return err
}

func (w *owner) close() error {
	err := os.RemoveAll(w.dir)
	w.lock.Close()
	if w.janitor != nil {
		w.lifeline.Close()
		_ = w.janitor.Wait() // it had nothing to do
	}
	return err
}

// sweep removes what dead clients of the same daemon and namespace have left.
// What it cannot remove waits for the next sweep.
func sweep(o Options, remove func(prefix string) error) {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), dirPrefix+"*", "lock"))
	for _, path := range locks {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || !isOurs(info) {
			continue
		}
		lock, err := os.Open(path)
		if err != nil {
			continue
		}
		dir := filepath.Dir(path)
		if text, _ := io.ReadAll(lock); string(text) == mark(o) && tryLock(lock) == nil && remove(prefixOf(dir)) == nil {
			_ = os.RemoveAll(dir)
		}
		lock.Close()
	}
}
