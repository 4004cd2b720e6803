//go:build !linux

package container

// sharingPolicy has nothing to add, since shared files reach the engine's machine
// through a server that runs as the user.
func sharingPolicy() any { return nil }
