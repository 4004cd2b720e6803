package session

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// Normalize checks c and returns a copy with default limits filled in and host
// paths made absolute. The copy shares no slice with c.
func Normalize(c sandbox.Config) (sandbox.Config, error) {
	l := &c.Limits
	if l.Time < 0 || l.Memory < 0 || l.Processes < 0 || l.OpenFiles < 0 || l.Disk < 0 || l.Output < 0 {
		return c, fmt.Errorf("sandbox: a limit is negative: %+v", *l)
	}
	l.Time = cmp.Or(l.Time, 30*time.Second)
	l.Memory = cmp.Or(l.Memory, 512<<20)
	l.Processes = cmp.Or(l.Processes, 256)
	l.OpenFiles = cmp.Or(l.OpenFiles, 1024)
	l.Disk = cmp.Or(l.Disk, 1<<30)
	l.Output = cmp.Or(l.Output, 64<<10)
	if l.Memory < 16<<20 {
		return c, fmt.Errorf("sandbox: a memory limit of %d bytes is too small for Python, which needs 16 MiB", l.Memory)
	}
	if l.OpenFiles < 32 {
		return c, fmt.Errorf("sandbox: a limit of %d open files is too small for Python, which needs 32", l.OpenFiles)
	}
	c.Env, c.CommandEnv, c.Imports = slices.Clone(c.Env), slices.Clone(c.CommandEnv), slices.Clone(c.Imports)
	if err := checkEnv(slices.Concat(c.Env, c.CommandEnv)); err != nil {
		return c, err
	}
	c.AllowHosts = slices.Clone(c.AllowHosts)
	if err := checkHosts(c); err != nil {
		return c, err
	}
	c.Read, c.Write = slices.Clone(c.Read), slices.Clone(c.Write)
	for _, paths := range [][]string{c.Read, c.Write} {
		for i := range paths {
			if err := resolve(&paths[i]); err != nil {
				return c, fmt.Errorf("sandbox: path to share: %w", err)
			}
		}
	}
	if c.Workspace == "" {
		return c, nil
	}
	if err := resolve(&c.Workspace); err != nil {
		return c, fmt.Errorf("sandbox: workspace: %w", err)
	}
	if info, err := os.Stat(c.Workspace); err != nil || !info.IsDir() {
		return c, fmt.Errorf("sandbox: workspace %s is not a directory", c.Workspace)
	}
	return c, nil
}

// resolve checks a path to share, and makes it absolute. Its links stay, since
// code expects to find it under the name that it was given.
func resolve(path *string) error {
	_, statErr := os.Stat(*path)
	abs, err := filepath.Abs(*path)
	if err := cmp.Or(statErr, err); err != nil {
		return err
	}
	if target, _ := filepath.EvalSymlinks(abs); target == filepath.Dir(target) {
		return fmt.Errorf("%s is the whole file system; name the directories that the code needs", *path)
	}
	*path = abs
	return nil
}

func checkEnv(entries []string) error {
	for i, entry := range entries {
		// The entry is not quoted, since it may be a secret.
		if strings.IndexByte(entry, '=') < 1 || strings.Contains(entry, "\x00") {
			return fmt.Errorf("sandbox: environment entry %d is not of the form NAME=value", i+1)
		}
	}
	return nil
}

// HostSockets returns the Unix sockets on which the host listens inside the
// directories that c shares, for an executor to hide. Even a read-only mount lets
// code connect to one. A socket that c names itself is meant to be shared.
func HostSockets(c sandbox.Config) (found []string) {
	shared := slices.Concat(c.Read, c.Write)
	if c.Workspace != "" {
		shared = append(shared, c.Workspace)
	}
	if len(shared) == 0 {
		return nil
	}
	// The kernel's list spares a walk of the directories. Other systems have none,
	// and no socket of theirs works in a container.
	table, _ := os.ReadFile("/proc/net/unix")
	sockets := map[string]bool{} // the list repeats a path for each connection
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			sockets["/"+path] = true
		}
	}
	// Paths are compared without their links, and returned as c spells them.
	targets := make([]string, len(shared))
	for i, dir := range shared {
		targets[i], _ = filepath.EvalSymlinks(dir)
	}
	for socket := range sockets {
		socket, _ = filepath.EvalSymlinks(socket)
		if info, err := os.Stat(socket); err != nil || info.Mode().Type() != fs.ModeSocket || slices.Contains(targets, socket) {
			continue
		}
		for i, target := range targets {
			if rest, ok := strings.CutPrefix(socket, target+"/"); ok {
				found = append(found, filepath.Join(shared[i], rest))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
