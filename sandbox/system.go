package sandbox

import (
	"context"
	"time"
)

// A SystemOpener makes sandboxes in which code administers its container, as it would
// under "docker run": it can install packages, change owners and become other users.
// The container executors are SystemOpeners.
//
// Such a sandbox lacks [GuardSyscalls], since root keeps capabilities there. They are
// Docker's usual ones, less those for raw sockets and device files.
type SystemOpener interface {
	OpenSystem(context.Context, System) (Sandbox, error)
}

// A System describes a sandbox for a [SystemOpener].
type System struct {
	// Config may share no writable path of the host, where root could leave a program
	// with the set-id bit. Its Mount may be the root directory.
	Config Config
	// CPUs, unless it is 0, bounds the processor time, counted in cores.
	CPUs float64
	// PythonImage, if set, lends its interpreter and standard library when the config's
	// image has no Python for the executor. They are copied once into the cache, and are
	// on no PATH. The image needs glibc 2.33 or later.
	PythonImage string
}

// An ImageConfig is what a container image says about how to run it. An executor
// heeds only its Env.
type ImageConfig struct {
	User, WorkingDir string
	Env, Entrypoint  []string
	Healthcheck      struct {
		// Test is empty, or starts with "NONE", "CMD" or "CMD-SHELL".
		Test                           []string
		Interval, Timeout, StartPeriod time.Duration
		Retries                        int
	}
}

// A Build describes an image to build.
type Build struct {
	// Dir is the host directory that holds the Dockerfile and the files that it copies.
	Dir string
	// Image is the name that the result gets.
	Image string
	// Network lets the Dockerfile's commands reach all that the host can. Base images
	// and the URLs of ADD are fetched without it too.
	Network bool
}
