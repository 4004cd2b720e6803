package containerd

import (
	"context"
	"os"

	"github.com/containerd/containerd/v2/contrib/seccomp"
	"github.com/containerd/containerd/v2/core/containers"
	"github.com/containerd/containerd/v2/pkg/oci"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/agentsmith/agentsmith/sandbox/internal/container"
)

func specOptions(p *container.Plan, imageEnv []string, hosts string) []oci.SpecOpts {
	options := []oci.SpecOpts{
		oci.WithDefaultPathEnv, oci.WithEnv(imageEnv), oci.WithProcessArgs(p.Args...),
		oci.WithUIDGID(uint32(p.UID), uint32(p.GID)),
		oci.WithMounts(mounts(p, hosts)), oci.WithDevShmSize(p.Shm >> 10), withLimits(p),
		// Otherwise cgroup v2 shows the whole host's tree, and the supervisor reads the wrong counters.
		oci.WithLinuxNamespace(specs.LinuxNamespace{Type: specs.CgroupNamespace}),
		oci.WithCapabilities(nil), oci.WithNoNewPrivileges,
		seccomp.WithDefaultProfile(), // depends on the capabilities, so it follows them
	}
	if p.Config.Network {
		return append(options, oci.WithHostNamespace(specs.NetworkNamespace))
	}
	return append(options, oci.WithHostname("localhost"))
}

func withLimits(p *container.Plan) oci.SpecOpts {
	return func(_ context.Context, _ oci.Client, _ *containers.Container, s *oci.Spec) error {
		s.Linux.Resources.Memory = &specs.LinuxMemory{Limit: &p.Memory}
		if limitsSwap() {
			s.Linux.Resources.Memory.Swap = &p.Memory
		}
		s.Linux.Resources.Pids = &specs.LinuxPids{Limit: &p.Processes}
		files := uint64(max(p.Config.Limits.OpenFiles, 1024))
		s.Process.Rlimits = []specs.POSIXRlimit{{Type: "RLIMIT_NOFILE", Soft: files, Hard: files}}
		return nil
	}
}

// limitsSwap reports whether a limit on swap can be asked for: runc fails on
// cgroup v1 without swap accounting.
func limitsSwap() bool {
	return exists("/sys/fs/cgroup/cgroup.controllers") || exists("/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func mounts(p *container.Plan, hosts string) []specs.Mount {
	// The supervisor reads there whether the kernel killed a process for its memory.
	list := []specs.Mount{{Destination: "/sys/fs/cgroup", Type: "cgroup", Source: "cgroup", Options: []string{"ro", "nosuid", "noexec", "nodev"}}}
	bind := func(host, guest, access string) {
		list = append(list, specs.Mount{Destination: guest, Type: "bind", Source: host, Options: []string{"bind", access, "nosuid", "nodev"}})
	}
	if p.Config.Network && exists("/etc/hosts") {
		hosts = "/etc/hosts"
	}
	bind(hosts, "/etc/hosts", "ro") // an image has none, and localhost must resolve
	if p.Config.Network && exists("/etc/resolv.conf") {
		bind("/etc/resolv.conf", "/etc/resolv.conf", "ro")
	}
	for _, m := range p.Mounts {
		if m.ReadOnly {
			bind(m.Host, m.Guest, "ro")
		} else {
			bind(m.Host, m.Guest, "rw")
		}
	}
	return list
}
