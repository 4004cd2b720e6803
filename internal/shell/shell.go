// Package shell writes text into commands for a POSIX shell.
package shell

import "strings"

// Quote returns text as one word of a shell command.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Args returns the command that runs script in a sandbox, with args as $1 and so on.
// The standard directories follow a PATH of the caller's that lacks them.
func Args(script string, args ...string) []string {
	return append([]string{"/bin/sh", "-c", "PATH=$PATH:/usr/bin:/bin\n" + script, "sh"}, args...)
}
