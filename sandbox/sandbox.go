package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"
)

// An Executor runs Python. Variables persist from one call to the next.
//
// Code that raises, times out or runs out of memory is a [Result]. An error
// means that the sandbox broke or that the context ended; the Result then
// holds the output so far.
type Executor interface {
	Exec(context.Context, Code) (Result, error)
}

// A Commander runs programs. It can be used concurrently, and while
// [Executor.Exec] waits on a host function. A program that fails is a [Result].
type Commander interface {
	Run(context.Context, Command) (Result, error)
}

// A Sandbox is a confined workspace in which code and commands run.
type Sandbox interface {
	Executor
	Commander
	Info() Info
	io.Closer
}

// An Opener makes sandboxes. The context bounds the opening only.
// Implementations are safe for concurrent use.
type Opener interface {
	Open(context.Context, Config) (Sandbox, error)
}

// OpenerFunc adapts an ordinary function to [Opener].
type OpenerFunc func(context.Context, Config) (Sandbox, error)

// Open calls f.
func (f OpenerFunc) Open(ctx context.Context, c Config) (Sandbox, error) { return f(ctx, c) }

// A Reserver is an [Executor] that can be held for one conversation, so that
// two do not mix their variables. All executors of this module are Reservers.
type Reserver interface {
	// Reserve holds the executor until release is called. It returns [ErrBusy]
	// if the executor is held already.
	Reserve() (release func(), err error)
}

var (
	// ErrBusy reports overlapping use of one sandbox.
	ErrBusy = errors.New("sandbox: already in use; open one for each conversation")
	// ErrClosed reports use of a sandbox after Close.
	ErrClosed = errors.New("sandbox: closed")
	// ErrSuspend is returned by a [Func] that cannot answer yet. The code goes on
	// waiting for it, no further call starts, and once those under way have returned
	// Exec returns with the status [Suspended]. See [Code.Resume].
	ErrSuspend = errors.New("sandbox: the step is suspended")
	// ErrNotSuspended reports that there is no such step for [Code.Resume] to continue.
	ErrNotSuspended = errors.New("sandbox: that step is not suspended")
)

// Code is one step of a Python session.
type Code struct {
	// Source is Python as in a notebook's cell: it may await, call display, and
	// hold !commands and the common %magics.
	Source string
	// Funcs are the host functions that the step can call.
	Funcs []Func
	// Timeout replaces [Limits.Time] for this step. Time in host functions does
	// not count.
	Timeout time.Duration
	// Resume is the [Result.Ticket] of a suspended step, which goes on in place of Source
	// with the time that it had left. The calls that it waits for are made anew, on these
	// Funcs, and the Result has the output since it was suspended. Without Resume, a
	// suspended step is interrupted before the new one starts.
	Resume string
	// Output, if set, receives what the step writes while it runs, without control
	// codes. [Result.Output] is filled all the same. The step does not wait for it: a
	// writer that falls 4 MiB behind misses a part, and one that fails gets no more.
	// Exec waits for it only while the step has time left, or for a second. No Write
	// begins once Exec has returned.
	Output io.Writer
}

// A Func is a Go function that sandboxed code calls like a Python one. A step's
// definition of the same name is ignored if it is a stub or the Func is Final.
type Func struct {
	Name string
	Doc  string
	// Params names the positional parameters, in order.
	Params []string
	// Call receives the arguments that the code passed, as a JSON object, and
	// returns a JSON value. An error becomes a catchable ToolError.
	Call func(ctx context.Context, args json.RawMessage) (json.RawMessage, error)
	// Parallel lets calls from the code's threads and tasks overlap with one another
	// and with those of other Parallel functions. Any other call runs alone.
	Parallel bool
	// Final ends the step, as a success, once Call has returned without error.
	// The code cannot undo that by catching exceptions, and calls no other
	// host function after it.
	Final bool
	// TakesSource lets the code pass a function or class that a step defined. It
	// arrives as its source, after the imports, helpers and constants it uses.
	TakesSource bool
}

// A Command is a program to run in a sandbox.
type Command struct {
	// Args holds the program, which is looked up on the sandbox's PATH, and
	// its arguments.
	Args []string
	// Dir is a guest path, absolute or relative to the workspace.
	Dir string
	// Env adds NAME=value entries to the sandbox's environment for commands.
	Env []string
	// Stdin is the program's input. Nil means none.
	Stdin io.Reader
	// Stdout, if set, receives the output whole, in place of [Result.Output].
	// An error from it ends the program and is returned by Run.
	Stdout io.Writer
	// Merge sends standard error to the same place as the output, in order.
	Merge bool
	// Render gives the output as a terminal would show it, as a step's always is:
	// without control codes, and with a redrawn line in its last state.
	Render bool
	// Timeout replaces [Limits.Time] for this command.
	Timeout time.Duration
}

// A Result is how a step or a command ended. All of it is untrusted, and its
// text need not be UTF-8.
type Result struct {
	Status Status
	// Output is what a step wrote to both streams, or a command's standard
	// output. Past [Limits.Output] its head and tail are kept, around a line
	// that says how much is missing.
	Output string
	// Stderr is a command's standard error, bounded likewise.
	Stderr string
	// Dropped counts the bytes missing from Output and Stderr.
	Dropped int64
	// Value is the repr of a step's last expression, unless that is None.
	Value string
	// Images are what a step showed, in order, up to 20 and 8 MiB. They come when it
	// has ended, so one that is suspended or killed has none.
	Images []Image
	// Hosts lists the hosts of [Config.AllowHosts] that were reached, as HOST:PORT and
	// sorted. It includes those reached in the background since the last step or command
	// ended. There are at most 256.
	Hosts []string
	// Error explains a Status other than [OK] in words for the model: the
	// traceback of the code's own lines, or the limit that was reached.
	Error string
	// ExitCode is a command's exit status, or 128 plus the signal that ended it.
	// For a step it is that of the last of its !commands that failed.
	ExitCode int
	// Notes tell the model what was assumed about a step's code, and why a connection
	// of a step or a command was refused.
	Notes []string
	// Variables says what became of the session's variables.
	Variables Variables
	Duration  time.Duration
	// Ticket is for [Code.Resume], if the step is [Suspended]. It is valid once, so an
	// answer that was meant for one wait cannot end a later one.
	Ticket string
}

// An Image is a picture that a step showed.
type Image struct {
	// Data is the content of a PNG, JPEG, GIF or WebP file.
	Data []byte
}

// Status says how a step or a command ended.
type Status string

// The ways in which a step or a command ends.
const (
	OK          Status = "ok"
	Failed      Status = "failed" // an exception, or an exit status other than 0
	TimedOut    Status = "timeout"
	OutOfMemory Status = "out_of_memory"
	Killed      Status = "killed"    // a crash, os._exit, or a limit on disk or processes
	Suspended   Status = "suspended" // by [ErrSuspend]; the step has not ended
)

// Variables says what a step left of its session's variables.
type Variables string

// What becomes of variables.
const (
	Kept       Variables = ""
	RolledBack Variables = "rolled_back" // as at the end of the step before
	Lost       Variables = "lost"
)

// Info describes an open sandbox.
type Info struct {
	// ID differs for every sandbox ever opened.
	ID string
	// Executor is "rlimit", "containerd", "docker" or a name of the user's.
	Executor string
	// Workspace is the guest path at which code and commands start.
	Workspace string
	// HostWorkspace is [Config.Workspace]. If it is empty, the workspace's files end
	// with the sandbox.
	HostWorkspace string
	// Read and Write are the guest paths of [Config.Read] and [Config.Write].
	Read, Write []string
	// SystemPaths are the host's directories of programs and libraries, such as /usr, that
	// code may read whatever the Config says. A container has none.
	SystemPaths []string
	// Home and Temp are the guest paths of HOME and TMPDIR, which are writable,
	// private and outside the workspace.
	Home, Temp string
	// Python is the guest path of the interpreter that runs steps.
	Python string
	// PythonVersion is its version, such as "3.12". An agent describes the sandbox to
	// its model only if this is set.
	PythonVersion string
	// Packages holds the sorted names under which that interpreter imports third-party
	// packages, whether or not Imports allows them. There are at most 2,000.
	Packages []string
	// Imports is the import allowlist, or nil.
	Imports []string
	// Network is [Config.Network]. To know that there is no network at all, look for
	// [GuardNetwork].
	Network bool
	// AllowHosts is [Config.AllowHosts].
	AllowHosts []string
	// Limits are those in force, with their defaults filled in.
	Limits Limits
	// Guards names the protections in force.
	Guards []string
	// Contained reports that nothing which code does outlives the sandbox: it has no
	// network, can write no path of the host, and was given no socket, pipe or device.
	// A pipe inside a directory of [Config.Read], or a socket that appears there later,
	// is not looked for.
	Contained bool
}

// The protections that [Info.Guards] can name.
const (
	GuardFiles       = "files"       // no host file is read or changed, even in its mode or times, but those configured
	GuardMetadata    = "metadata"    // nor can its existence, mode or times be seen
	GuardNetwork     = "network"     // no network; absent with [Config.Network] or [Config.AllowHosts]
	GuardHosts       = "hosts"       // no network but [Config.AllowHosts]
	GuardEnvironment = "environment" // nothing of the host's environment can be read
	GuardSignals     = "signals"     // no host process can be signalled
	GuardPIDs        = "pids"        // nor seen
	GuardSyscalls    = "syscalls"    // no capabilities, and a seccomp filter
	GuardMemory      = "memory"      // [Limits.Memory] binds all processes together
	GuardProcesses   = "processes"   // so does [Limits.Processes]
	GuardDisk        = "disk"        // and [Limits.Disk]
	GuardCgroup      = "cgroup"      // the kernel backs the limits on memory and processes
)

// Progress says how far the pull of an image has come. The totals can grow.
type Progress struct {
	Image               string
	Layers, TotalLayers int
	// Bytes and TotalBytes are 0 where the engine does not tell, as Docker does not.
	Bytes, TotalBytes int64
	// Pause, if it is not 0, says that the registry's rate limit has stopped the
	// pull, which is tried again after so long. The counts are then 0.
	Pause time.Duration
}
