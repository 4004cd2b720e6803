// Package transplant makes one process a copy of another, which is how a sandbox
// is forked.
//
// The fork of the kernel will not do. Its child stays below the parent's namespaces
// and Landlock domain, where the parent could see, signal and outlast it, and the way
// into namespaces of its own would lead through capabilities. So the new sandbox is
// opened like any other, and only memory and registers cross over. They are as
// untrusted as any code, and whatever the copy does, it does under its own guards.
//
// Both processes must descend from one program by fork alone, so that the kernel's
// pages and the first thread's storage lie at the same addresses, and both must sleep
// in sigwait. The copy then wakes up in the original's call. It is left to put right
// what the kernel keeps beside the memory, such as descriptors and signal handlers.
//
// Written pages are copied, and not shared through a file, since allocators rely on
// what only anonymous memory does: it can be remapped larger, and is zero once released.
package transplant
