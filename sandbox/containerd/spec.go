package containerd

import (
	"strings"

	runc "github.com/containerd/containerd/api/types/runc/options"
	"github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/contrib/seccomp"
	"github.com/containerd/containerd/v2/pkg/oci"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/agentsmith/agentsmith/internal/hostfs"
	"github.com/agentsmith/agentsmith/sandbox/internal/container"
)

const runcShim = "io.containerd.runc.v2"

// withRuntime chooses a shim, whose name is a path or has dots, or else has runc's shim
// run a program. Debian, for one, has gVisor's runsc without its shim.
func withRuntime(name string) client.NewContainerOpts {
	if strings.ContainsAny(name, "./") {
		return client.WithRuntime(name, nil)
	}
	return client.WithRuntime(runcShim, &runc.Options{BinaryName: name})
}

// specOptions turn containerd's default runtime specification into the plan's.
func specOptions(p *container.Plan, imageEnv []string, hosts string) []oci.SpecOpts {
	files := uint64(max(p.Config.Limits.OpenFiles, 1024)) // the supervisor can only lower it for the code
	options := []oci.SpecOpts{
		oci.WithDefaultPathEnv, oci.WithEnv(imageEnv), oci.WithProcessArgs(p.Args...),
		oci.WithUIDGID(uint32(p.UID), uint32(p.GID)),
		oci.WithMounts(mounts(p, hosts)), oci.WithDevShmSize(p.ShmSize >> 10),
		oci.WithMemoryLimit(uint64(p.Memory)), oci.WithPidsLimit(int64(p.Tasks)),
		oci.WithRlimit(&specs.POSIXRlimit{Type: "RLIMIT_NOFILE", Soft: files, Hard: files}),
		// Otherwise cgroup v2 shows the whole host's tree, and the supervisor reads the wrong counters.
		oci.WithLinuxNamespace(specs.LinuxNamespace{Type: specs.CgroupNamespace}),
		oci.WithCapabilities(nil), oci.WithNoNewPrivileges,
		seccomp.WithDefaultProfile(), // depends on the capabilities, so it follows them
	}
	// This counts memory and swap together, so there is no swap. runc fails at it on
	// cgroup v1 without swap accounting.
	if hostfs.Exists("/sys/fs/cgroup/cgroup.controllers") || hostfs.Exists("/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes") {
		options = append(options, oci.WithMemorySwap(p.Memory))
	}
	if p.Config.Network {
		// gVisor has a network stack of its own unless it is told otherwise. Other runtimes ignore this.
		return append(options, oci.WithHostNamespace(specs.NetworkNamespace), oci.WithAnnotations(map[string]string{"dev.gvisor.flag.network": "host"}))
	}
	return append(options, oci.WithHostname("localhost"))
}

func mounts(p *container.Plan, hosts string) []specs.Mount {
	if p.Config.Network && hostfs.Exists("/etc/hosts") {
		hosts = "/etc/hosts"
	}
	binds := []container.Mount{{Host: hosts, Guest: "/etc/hosts", ReadOnly: true}} // an image has none, and localhost must resolve
	if p.Config.Network && hostfs.Exists("/etc/resolv.conf") {
		binds = append(binds, container.Mount{Host: "/etc/resolv.conf", Guest: "/etc/resolv.conf", ReadOnly: true})
	}
	// The supervisor reads there whether the kernel killed a process for its memory.
	list := []specs.Mount{{Destination: "/sys/fs/cgroup", Type: "cgroup", Source: "cgroup", Options: []string{"ro", "nosuid", "noexec", "nodev"}}}
	for _, m := range append(binds, p.Mounts...) {
		access := "rw"
		if m.ReadOnly {
			access = "ro"
		}
		list = append(list, specs.Mount{Destination: m.Guest, Type: "bind", Source: m.Host, Options: []string{"bind", access, "nosuid", "nodev"}})
	}
	return list
}
