// Package guest embeds the Python supervisor that runs inside every sandbox.
//
// An executor starts an interpreter with [Args] and writes [Source], or the
// result of [Compiled], to its standard input.
package guest

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed supervisor/*.py
var files embed.FS

//go:embed boot.py
var boot string

// modules are loaded in this order, so each may import only those before it.
const modules = "shims wire values libc procs disk loop broker relay sockets handles forks spare ipython imports stale abridge figures display report streams magics awaits cell source clock line functions tasks locks packages worker jobs command steps watchdog serve confine launcher"

// The programs that [Args] can start.
const (
	Supervisor = "serve"    // serves one sandbox on standard input and output
	Launcher   = "launcher" // forks a confined supervisor for each request
	// Probe reads [Source] and prints, each followed by a NUL byte: an empty field,
	// "probe", and the interpreter's executable, prefix and base prefix. The rest
	// is the input for [Compiled].
	Probe = "probe"
)

// Args returns the interpreter's arguments for running a program. The launcher
// imports the modules to preload.
//
// With -I the interpreter ignores PYTHON* variables, the user's packages and the
// working directory, where a file could pass for a standard module.
func Args(program string, preload ...string) []string {
	args := append([]string{"-I", "-u", "-X", "utf8", "-c", boot}, preload...)
	return append(args, program)
}

// Source returns the supervisor in a form that any interpreter can load.
func Source() []byte {
	var parts []string
	for name := range strings.FieldsSeq(modules) {
		text, _ := files.ReadFile("supervisor/" + name + ".py") // a test holds the list to the embedded files
		parts = append(parts, name, string(text))
	}
	return pack('s', []byte(strings.Join(parts, "\x00")))
}

// Compiled returns the supervisor for the interpreter that compiled code, which
// loads it many times faster than [Source].
func Compiled(code []byte) []byte { return pack('c', code) }

// pack puts the length first, so that boot.py reads no byte of the frames that follow.
func pack(kind byte, data []byte) []byte {
	return append(fmt.Appendf(nil, "%c%08d", kind, len(data)), data...)
}
