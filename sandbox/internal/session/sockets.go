package session

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox"
)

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
	sockets := map[string]bool{}
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			sockets["/"+path] = true
		}
	}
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
