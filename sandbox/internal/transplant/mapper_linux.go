//go:build amd64 || arm64

package transplant

import (
	"strings"

	"golang.org/x/sys/unix"
)

// A mapper has a process map regions. The process opens the files itself, so it gets
// none that its guards deny it.
type mapper struct {
	*tracee
	scratch uint64 // an address at which a path can be written

	// The latest file stays open, since a library has several regions.
	path     string
	writable bool
	fd       uint64
}

// place maps r, and reports whether its file is behind it. Otherwise it is empty.
func (m *mapper) place(r region) (fromFile bool, err error) {
	flags := uint64(unix.MAP_FIXED | unix.MAP_NORESERVE)
	writable := r.shared() && r.rights[1] == 'w'
	if r.inode != "0" && !strings.HasSuffix(r.path, " (deleted)") && m.openFile(r.path, writable) {
		sharing := uint64(unix.MAP_PRIVATE)
		if r.shared() {
			sharing = unix.MAP_SHARED
		}
		_, err = m.call(unix.SYS_MMAP, r.start, r.end-r.start, r.protection(), flags|sharing, m.fd, r.offset)
		return true, err
	}
	switch {
	case writable:
		flags |= unix.MAP_SHARED // with the children that the copy will fork
	case r.path == "[stack]":
		flags |= unix.MAP_PRIVATE | unix.MAP_GROWSDOWN
	default:
		flags |= unix.MAP_PRIVATE
	}
	_, err = m.call(unix.SYS_MMAP, r.start, r.end-r.start, r.protection(), flags|unix.MAP_ANONYMOUS, ^uint64(0), 0)
	return false, err
}

// openFile reports whether the process has the file open now.
func (m *mapper) openFile(path string, writable bool) bool {
	if path == m.path && writable == m.writable {
		return true
	}
	if m.closeFile() != nil || writeMemory(m.pid, []byte(path+"\x00"), m.scratch) != nil {
		return false
	}
	flags, here := uint64(unix.O_RDONLY|unix.O_NONBLOCK), unix.AT_FDCWD
	if writable {
		flags = unix.O_RDWR | unix.O_NONBLOCK
	}
	fd, err := m.call(unix.SYS_OPENAT, uint64(here), m.scratch, flags)
	if err == nil {
		m.path, m.writable, m.fd = path, writable, fd
	}
	return err == nil
}

func (m *mapper) closeFile() (err error) {
	if m.path != "" {
		m.path = ""
		_, err = m.call(unix.SYS_CLOSE, m.fd)
	}
	return err
}

// adviseHugePages asks for them in a region that will be full, since to make the small
// ones takes longer than to copy into them. The advice is for the whole region, since a part
// would become a region of its own, and realloc could no longer remap it.
func (m *mapper) adviseHugePages(r region, pieces []piece) {
	var filled uint64
	for _, p := range pieces {
		filled += p.end - p.start
	}
	size := r.end - r.start
	if r.inode == "0" && size >= 2*hugePage && filled >= size-size/16 { // or they would add to the memory in use
		_, _ = m.call(unix.SYS_MADVISE, r.start, size, unix.MADV_HUGEPAGE) // a kernel without them is only slower
	}
}
