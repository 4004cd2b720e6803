package sandbox

import (
	"context"
	"net/netip"
	"time"
)

// Config describes a sandbox. The zero value is an empty workspace with no
// network and default limits.
//
// A host path is one of the calling program; a guest path is one as the
// sandboxed code sees it.
type Config struct {
	// Image is the container image. The rlimit executor refuses one.
	Image string
	// Python is the interpreter for steps, version 3.8 or later: a host path
	// for the rlimit executor and a guest path in a container. By default one
	// is looked for. Its directory leads PATH.
	Python string

	// Workspace is a host directory that becomes the workspace and is changed
	// in place. If it is empty the workspace is private and ends with the
	// sandbox.
	Workspace string
	// Mount is the guest path of the workspace in a container. Without a
	// Workspace, it starts with what the image holds there. The rlimit executor
	// ignores it. [Info.Workspace] always tells the path.
	Mount string
	// Read and Write list further host paths that code may read, or read and
	// write, at the same guest paths.
	Read, Write []string

	// Env holds NAME=value entries for steps and commands. Nothing is inherited
	// from the host.
	Env []string
	// CommandEnv adds entries for commands alone, such as the PATH of a
	// project's own, older interpreter.
	CommandEnv []string

	// Imports, if not nil, lists the modules that steps may import, as globs.
	// It guides a model and is no security boundary.
	Imports []string
	// Packages lists Python packages for steps and commands, as pip names them, such
	// as "pandas" or "numpy<2". They are installed once into a cache, and are read-only.
	Packages []string

	// Network allows access to all that the host can reach.
	Network bool
	// AllowHosts allows access to these hosts alone, through a proxy. An entry is HOST
	// or HOST:PORT, and *.example.com stands for the subdomains of example.com.
	// Without a port it allows 80 and 443. A name may not lead to a loopback, private or
	// otherwise special address, unless that address is an entry too.
	AllowHosts []string
	// Resolver looks up the names that AllowHosts admits. Nil means the host's own.
	Resolver Resolver

	Limits Limits
}

// A Resolver finds the addresses of a name, as a [net.Resolver] does. It must be safe
// for concurrent use, and return when its context ends.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Limits bound a whole sandbox. A zero field takes its default.
type Limits struct {
	Time      time.Duration // for one step or command; 30 s
	Memory    int64         // bytes in use; 512 MiB
	Processes int           // processes and threads; 256
	OpenFiles int           // for one process; 1,024
	Disk      int64         // bytes added; 1 GiB
	Output    int           // bytes kept of one stream; 64 KiB
}
