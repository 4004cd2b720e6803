package rlimit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// What every sandbox may read. Of /etc that is only what programs commonly
// need, because the rest can hold secrets that are readable by their owner, root.
const (
	systemPaths = `/usr /bin /sbin /lib /lib32 /lib64 /nix/store /var/cache/fontconfig /sys/devices/system/cpu`
	etcPaths    = `alternatives debian_version fonts java-* ld.so.cache ld-musl-* localtime matplotlibrc mime.types
		nsswitch.conf os-release pki/ca-trust/extracted pki/tls/certs protocols python3* services
		ssl/cert.pem ssl/certs ssl/openssl.cnf`
	// A sandbox with its own mounts gets made-up files in place of these.
	namePaths    = `/etc/passwd /etc/group /etc/hosts`
	networkPaths = `/etc/hosts /etc/resolv.conf /etc/gai.conf /etc/host.conf`
	devicePaths  = `/dev/null /dev/zero /dev/full /dev/random /dev/urandom`
	// Without a process namespace the rest of /proc shows other programs' arguments.
	procPaths = `/proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version /proc/filesystems`
)

// A system is what a launcher's sandboxes have in common.
type system struct {
	readable []share
	devices  []share
	landlock int // the ABI's version, or 0
	kernel   int // 100*major + minor
}

// A share is a host path that a sandbox may use.
type share struct {
	name     string // as it was given
	path     string // without symbolic links
	writable bool
	info     os.FileInfo
}

// surveySystem looks once at what would otherwise slow every opening.
func surveySystem(python *interpreter) *system {
	paths := strings.Fields(systemPaths)
	for name := range strings.FieldsSeq(etcPaths) {
		matches, _ := filepath.Glob("/etc/" + name)
		paths = append(paths, matches...)
	}
	s := &system{
		readable: shares(append(paths, python.needs...), false),
		devices:  shares(strings.Fields(devicePaths), false),
	}
	if abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno == 0 {
		s.landlock = int(abi)
	}
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name) // an unknown kernel counts as an old one
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	s.kernel = 100*major + minor
	return s
}

// mayReadChildren reports whether Yama lets a supervisor at the memory of its descendants.
func mayReadChildren() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // absent without Yama
	return len(scope) == 0 || scope[0] < '2'
}

// shares describes those of the paths that exist.
func shares(paths []string, writable bool) []share {
	var found []share
	for _, name := range paths {
		path, _ := filepath.EvalSymlinks(name) // empty if it fails
		if info, err := os.Stat(path); err == nil {
			found = append(found, share{name, path, writable, info})
		}
	}
	return found
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/')
}
