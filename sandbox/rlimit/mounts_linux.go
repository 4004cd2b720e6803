package rlimit

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// A root is the file system of a sandbox with namespaces, as steps that build it
// in an empty tmpfs. Whatever no step puts there does not exist for the code.
type root struct {
	Mounts   [][3]string `json:"mounts"`   // the steps: action, path, source
	Writable []string    `json:"writable"` // the mounts that are not made read-only

	exists map[string]bool
	bound  []share  // parents first
	links  []string // made by steps
	inside []string // the shared paths within a copied workspace, relative to it
}

// build plans a root that holds the shared paths, which it reorders, but for the
// hidden sockets, and files with the given texts.
func (r *root) build(shared []share, texts map[string]string, hidden []string, shmSize int64) {
	r.exists = map[string]bool{"/": true}
	// Relative sources lie in the sandbox's folder.
	r.mount("bind", ownFolder, ".", true)
	if !slices.ContainsFunc(shared, func(s share) bool { return s.path == "/tmp" }) {
		r.mount("bind", "/tmp", "tmp", true)
	}
	r.mount("proc", "/proc", "", false)
	// Files there are memory that no process need show, so the kernel bounds them too.
	r.mount("tmpfs", "/dev/shm", fmt.Sprintf("size=%d,nr_inodes=16384,mode=1777", shmSize), true)
	r.mount("devpts", "/dev/pts", "newinstance,ptmxmode=0666,mode=0600,max=32", true) // none of the host's terminals

	for _, path := range slices.Sorted(maps.Keys(texts)) {
		r.make("file", path, texts[path])
	}
	// A parent must be bound before its children, or it would cover them.
	slices.SortStableFunc(shared, func(a, b share) int { return cmp.Compare(a.path, b.path) })
	for _, s := range shared {
		r.bind(s)
	}
	for _, path := range hidden {
		path, _ = filepath.EvalSymlinks(path)
		if _, covered := r.cover(path); covered {
			r.add("bind", path, "/dev/null")
		}
	}
	// Each path was bound without its links, so the name that code knows leads there.
	slices.SortStableFunc(shared, func(a, b share) int { return cmp.Compare(a.name, b.name) })
	for _, s := range shared {
		r.link(s.name, s.path)
	}
	r.link("/dev/ptmx", "pts/ptmx")
	r.link("/dev/fd", "/proc/self/fd")
	for fd, name := range []string{"stdin", "stdout", "stderr"} {
		r.link("/dev/"+name, fmt.Sprint("/proc/self/fd/", fd))
	}
}

func (r *root) add(action, path, source string) {
	r.Mounts = append(r.Mounts, [3]string{action, path, source})
}

// make adds an entry, and its parents, unless it is there.
func (r *root) make(action, path, source string) {
	if !r.exists[path] {
		r.make("dir", filepath.Dir(path), "")
		r.add(action, path, source)
		r.exists[path] = true
	}
}

// mount adds a mount, on a new directory unless path exists.
func (r *root) mount(action, path, source string, writable bool) {
	r.make("dir", path, "")
	r.add(action, path, source)
	if writable {
		r.Writable = append(r.Writable, path)
	}
}

// cover returns the innermost host path already bound that holds path.
func (r *root) cover(path string) (share, bool) {
	for _, s := range slices.Backward(r.bound) {
		if within(path, s.path) {
			return s, true
		}
	}
	return share{}, false
}

// bind mounts a host path, unless it shows already with the same rights.
func (r *root) bind(s share) {
	if parent, covered := r.cover(s.path); covered {
		if parent.writable == s.writable {
			return
		}
		r.exists[s.path] = true // in a host directory, where no mount point must be made
	}
	if !s.info.IsDir() {
		r.make("file", s.path, "")
	}
	r.mount("bind", s.path, s.path, s.writable)
	r.bound = append(r.bound, s)
}

// link makes a symbolic link, unless that would write into a host directory or
// through another link.
func (r *root) link(name, target string) {
	if _, covered := r.cover(name); covered || slices.ContainsFunc(r.links, func(l string) bool { return within(name, l) }) {
		return
	}
	r.make("link", name, target)
	r.links = append(r.links, name)
}
