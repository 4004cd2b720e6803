//go:build !linux

package container

// extraPolicy has nothing to add, since shared files reach the engine's machine
// through a server that runs as the user.
func extraPolicy(bool) any { return nil }
