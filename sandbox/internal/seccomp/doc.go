// Package seccomp assembles the filters of system calls that the supervisor
// installs. It is empty on other systems than Linux.
package seccomp
