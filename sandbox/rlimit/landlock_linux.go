package rlimit

import (
	"strings"

	"golang.org/x/sys/unix"
)

// The versions of Landlock's ABI that brought what the policy uses.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiScopes      = 6
	abiUnixSockets = 9
)

const (
	accessList = unix.LANDLOCK_ACCESS_FS_READ_DIR
	accessRead = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE | accessList
	// accessAll is all but making a device file.
	accessAll = ^uint64(unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK)
	// accessFile is all that a rule on a file, rather than a directory, may name.
	accessFile = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// restrict adds Landlock's part of the plan. With namespaces it is a second line
// of defence behind the mounts, and is left out where it would be in the way.
func (p *plan) restrict(sys *system, mode Isolation, own string, shared []share) {
	if sys.landlock == 0 || mode == Namespaces && sys.landlock < abiRefer {
		return // the first ABI forbids moving files between directories
	}
	// What is handled is denied unless a rule allows it. The bits below REFER are the
	// first ABI's. Those for TCP are not used, since seccomp has to guard sockets anyway.
	p.Handled, p.Rules = unix.LANDLOCK_ACCESS_FS_REFER-1, map[string]uint64{}
	if sys.landlock >= abiRefer {
		p.Handled |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if sys.landlock >= abiTruncate {
		p.Handled |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if sys.landlock >= abiUnixSockets {
		p.Handled |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	if sys.landlock >= abiScopes {
		p.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}

	p.allow(own, true, accessAll)
	for _, s := range shared {
		if s.writable {
			p.allow(s.path, s.info.IsDir(), accessAll)
		} else if mode == Landlock {
			p.allow(s.path, s.info.IsDir(), accessRead)
		}
	}
	if mode == Namespaces { // the root holds only what may be read
		p.allow("/", true, accessRead)
		p.allow("/dev", true, unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
		for _, path := range p.Writable { // /tmp and the sandbox's own mounts in /dev
			if _, ruled := p.Rules[path]; !ruled {
				p.allow(path, true, accessAll)
			}
		}
		return
	}
	for _, s := range sys.devices {
		p.allow(s.path, false, accessAll)
	}
	p.allow("/proc", true, accessList) // a worker lists its own descriptors
	for path := range strings.FieldsSeq(procPaths) {
		p.allow(path, false, accessRead)
	}
}

// allow adds to the rights below path. The kernel refuses a rule that names a right
// which the ruleset does not handle.
func (p *plan) allow(path string, isDir bool, access uint64) {
	if !isDir {
		access &= accessFile
	}
	p.Rules[path] |= access & p.Handled
}
