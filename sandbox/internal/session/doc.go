// Package session is the host's side of the protocol that every executor speaks
// with the supervisor, the Python program in sandbox/internal/guest. An executor
// provides a [Plan] and a [Transport], and gets a [sandbox.Sandbox].
//
// The rest of this comment is the protocol, with the reasons for its design. Both
// sides come from one binary, so it has no version and can change freely.
//
// # Processes
//
//	host ── launcher (rlimit only)
//	  │        │
//	  └─── supervisor ─┬─ worker ── what steps start
//	                   ├─ spare
//	                   └─ one child for each command
//
// The host is the Go program. It keeps the time, runs host functions, bounds the
// output and words the ways in which a job can be stopped.
//
// The supervisor runs no code of the model's, so nothing that the code does to its
// own process can cost the host its line. It has one thread and an event loop,
// forks the other processes, relays their frames and output, and runs the
// watchdog, which measures memory, processes and disk. It is the first process of
// a container or namespace, or else a subreaper, so no descendant can leave it.
//
// The worker holds the variables and runs steps, one at a time. It is forked at
// the first step or Prepare, so a sandbox that only runs commands may have none.
//
// The spare is a sleeping fork of the worker, made after each step. It takes over
// if the next one is killed.
//
// The launcher is the rlimit executor's fork server. It stays outside all
// sandboxes, forks their supervisors and clears up after them.
//
// # Descriptors
//
// All frames between host and supervisor share the supervisor's standard input
// and output, since "docker run" passes on no other descriptor. Its standard error
// is read only to explain its death, and only in a container. With rlimit, input
// and output are one Unix socket. The end of the input tells the supervisor to end
// its descendants and exit, which therefore happens too if the host dies.
//
// The worker has /dev/null as its input, one pipe as both its output streams, and
// a pipe in each direction for frames. The supervisor holds both ends of all three,
// so that they serve one worker after another. A command has pipes for its
// standard streams, or /dev/null if it gets no input, and nothing else. No child has
// the line to the host.
//
// # Start
//
// The interpreter runs boot.py, which reads the supervisor's modules from standard
// input: the byte 's' for source or 'c' for marshalled code, a length of eight
// decimal digits, and the data. So nothing is installed in an image. A container
// gets the source, as [Transport.Preamble]. The launcher gets code that its own
// interpreter has compiled, and its forks need nothing more.
//
// The launcher has a packet socket as descriptor 3, on which it sends "ready" once,
// followed by the top-level names of the modules that it has preloaded.
// The host sends "open FLAGS FOLDER", with the supervisor's end of a new socket
// attached, where FLAGS are clone's and FOLDER is to be removed afterwards. It
// sends "kill FOLDER" if a supervisor has not gone two seconds after its input
// ended. The launcher holds its copy of each socket until the sandbox's processes
// and files are gone, so the end of the output tells the host that they are.
//
// # Frames
//
// A frame is one byte for its kind, the number of its job, the length of its body,
// and the body. Both numbers have four bytes, most significant first. A body has at
// most 32 MiB. Lengths spare both sides the escaping of output, which need not be
// text. A job is a step or a command, and the host numbers them from 1. Frames for
// a job that is not running are dropped, since they can cross its end.
//
// From the host:
//
//	S  Spec       job 0: the sandbox, as JSON; always the first frame
//	X  Exec       starts a step: {"source", "funcs"}
//	Z  Prepare    like Exec, for a new sandbox; it counts as no step and leaves no variables
//	B  Freeze     asks for a spare to copy, or with a body for one to copy into
//	M  Thaw       puts the spare that has been copied into in the worker's place
//	A  Answer     to a Call: its id, then {"value", "final"} or {"error", "final"}
//	W  Pause      the step is being suspended
//	G  Continue   the step is being resumed
//	R  Run        starts a command
//	I  Stdin      up to 64 KiB of a command's input; empty at its end
//	K  Ack        a chunk of a command's output has been taken
//	Q  Interrupt  asks a job to stop
//
// To the host:
//
//	Y  Ready      job 0: {"python", "version", "packages" between spaces, "pid"}; answers Spec
//	F  Failed     job 0: text that says why the supervisor is giving up
//	O  Output     of a command, or as job 0 of the worker
//	E  Stderr     of a command
//	K  Ack        a chunk of a command's input has been taken; answers Pause and Continue
//	C  Call       of a host function: an id of four bytes, then {"name", "args"}
//	V  Report     the worker's account of a step
//	D  Done       the supervisor's account of a job, and its last frame
//
// The worker gets Exec, Prepare, Answer, Pause and Continue, and sends Call and Report, in the
// same framing. Two more kinds stop at the supervisor, and have a process id in place
// of a job:
//
//	P  Spare      to the worker: make a spare; from it: this is the spare, or 0 for none
//	H  Revived    from a spare: this is the new worker; {"closed", "threads"}
//
// Spec has the fields of [Plan], and four more: "workspace"; "env", a list of
// NAME=value; "imports", the allowlist or null; and "limits", a [sandbox.Limits]
// under its Go names. The "policy" is the executor's own. That of rlimit is its
// whole plan for confine.py. That of a container is null, or a further "seccomp"
// filter with the "machine" that it is for. The supervisor confines itself before
// it sends Ready. If it cannot, it sends Failed, which becomes a [StartError].
// So does the launcher in its place, if it cannot fork.
//
// Each of Exec's "funcs" has a "name", a "doc", its positional "params", and the
// flags "final" and "source", as in [sandbox.Func].
//
// Report has "notes" for the model, and the "status" of the last !command that
// failed. A step that reached its end adds its "value". One that raised adds the
// traceback as "error", and a "kind": "exception", "memory" or "interrupted". One
// that ended by exit(0) or a final function adds neither. What it showed is in
// "images", in base64, and "surplus" counts those that had no room. After a roll-back by a
// spare the Report is the body of Revived, whose "closed" names files. A step that
// is killed without a spare has no Report.
//
// Done has a "code", which is an exit status or a signal negated. Its "reason" is
// empty if the job ended by itself, and otherwise "interrupted", "memory",
// "processes", "disk", "died" or "protocol". Its "variables" are a
// [sandbox.Variables].
//
// # A step
//
//  1. The host sends Exec and starts its timer. The supervisor passes it on.
//  2. The worker runs the code. Its output reaches the host as job 0, since threads
//     and children can also write between steps. That belongs to the next step.
//  3. The worker waits for the Answers to all its Calls, and sends Report.
//  4. The supervisor checks the disk, sends what output is still in the pipe, and
//     then Report and Done in one write.
//  5. A millisecond later, or ahead of the next Exec if that comes sooner, it kills the
//     spare and asks for another. A sandbox that is closed at once is spared the fork.
//  6. The worker forks and sends Spare. If the code has files, pipes or sockets open, it
//     waits until the spare has let go of them. Unless a step is waiting, it then goes
//     through the motions of one, so that the page faults of the fork are behind it.
//
// A worker of less than 32 MiB that has had no step for a second loses its spare, which is
// then made ahead of the next Exec. That trades a millisecond for a third of its memory.
//
// The worker's output is not acknowledged. The host always reads it at once, and
// keeps only its head and tail. A copy for [sandbox.Code.Output] waits in a bounded
// buffer, from which a goroutine of the step's feeds the writer.
//
// # Host functions
//
// The worker sends a Call and gets the Answer with the same id. At most 64 Calls are
// unanswered, with 32 MiB between them, and further ones wait in the worker, in order.
// One of the threads that wait reads the Answers for all, so a lone call involves no
// second thread. Signals are blocked meanwhile, so that no frame is cut. The tasks of
// an event loop send their own Calls, and share one thread that waits.
//
// The host starts calls in the order of their arrival. That of a parallel function
// gets a goroutine. Any other waits until none runs, and then runs on the goroutine
// that called Exec. The step's time stands still while a function runs. That is why
// the host keeps the time, and not the supervisor. Commands can run meanwhile.
//
// Exec returns only once no function runs. Their context ends if the worker dies. If
// Exec's context ends, the host waits for them, sends Interrupt, and only then sends
// their Answers, so that the code neither runs on nor is killed for waiting.
//
// An Answer whose value is a long string may add its "short" form, which the worker writes
// in its place if the code prints it. The host could not, since it keeps only the two ends
// of the output.
//
// An Answer with "final" makes the worker unwind the step. The code could ignore
// that, so the host enforces it: it refuses further calls, interrupts the step
// after two seconds, and reports a success however the step ends.
//
// # Suspension
//
// A suspended step is one whose Calls the host leaves unanswered. To the supervisor it
// is running, with its spare and under the watchdog.
//
//  1. A function returns [sandbox.ErrSuspend]. Its Call goes back to its place in the
//     queue, and no other starts. Those under way are answered as they return.
//  2. The host sends Pause. The supervisor sends what output is in the pipe, and then
//     Ack. It passes Pause on, and the worker stops the clock of its event loops.
//  3. Exec returns. The job stays in the session without a timer or a goroutine. Its
//     later frames wait in its channel, which has room for all that it can send.
//  4. To resume, the host sends Continue, which is treated like Pause. After the Ack it
//     works through the queue again.
//
// The supervisor acknowledges neither frame for a step that has ended or is being
// killed. The host then gets Done, and so calls no function for a step that is dead.
//
// To be rid of a suspended step, the host sends Interrupt, refuses its Calls, and
// waits for Done. The supervisor adds a Continue, since finally blocks may need the clock.
//
// # A command
//
// Run's body is fields with NUL bytes between them. Two that are "true" or "false"
// say whether the output streams are merged, and whether Stdin frames follow. Then
// come the directory, the number of arguments, the arguments, and NAME=value entries.
//
// Each direction has flow control, so that one slow reader neither fills memory nor
// holds up other jobs. The host sends a chunk of input once the one before has been
// acknowledged. The supervisor stops reading a command's output while eight chunks
// are unacknowledged. It sends Done when the program exits, not when its pipes
// close, since a child in the background may hold them for good.
//
// # Stopping a job
//
// When a job's time or context ends, the host sends Interrupt and goes on waiting
// for Done. The supervisor sends SIGINT to the worker, where it becomes an exception
// that keeps the variables, or SIGTERM to a command's process group. If the job has
// not ended a second later, it kills the job's processes. If there is no Done after
// 30 seconds, the host gives the sandbox up.
//
// The watchdog kills without warning: for memory or processes the job that has
// most, and for the disk all that could have written. Each child of the supervisor
// leads a session, by which its descendants are known. One that has left both its
// session and its parent goes to the latest job that was running when it started.
//
// # Connections
//
// A sandbox with allowed hosts is as cut off as any other. Its Spec has "routes", from
// loopback addresses to targets, and the supervisor takes connections at each. In Landlock
// mode, which has no loopback, its broker answers socket and connect with Unix sockets.
//
// A connection travels in frames of the kind N, in both directions. The supervisor's
// number for it stands in place of a job, and the first byte of the body says the rest:
//
//	o  from the supervisor: a new one, with its target, or none if it asks the proxy
//	d  up to 64 KiB of data; empty at the end of that direction
//	k  a chunk of data has been taken
//	c  from the supervisor, the code has gone; from the host, the last frame
//
// Each direction has at most four chunks unacknowledged, and at most 128 connections are
// open. The host ends the session beyond that, and judges every target itself.
//
// # Roll-back
//
// A fork is the only copy of a Python session that is whole, and it is cheap since
// it shares the pages. When the worker dies during a step, whatever the cause:
//
//  1. The supervisor kills the worker's other processes, but for the spare, and
//     empties the pipes for frames of what was half written.
//  2. It wakes the spare with SIGUSR1. That opens its files again, and closes those
//     through which it could destroy what the step wrote.
//  3. The spare forks the new worker, sends Revived and exits. It was made by a bare
//     clone where possible, and the ordinary fork does what that skipped.
//  4. The supervisor sends Report and Done, with the variables "rolled_back".
//
// Without a spare, or if that has not done its part in five seconds, the next step
// gets a new worker. The variables are then "lost", unless there were none yet. If
// the worker dies between steps, the next step's Done says so.
//
// # Forks
//
// A fork is a roll-back in another sandbox, which has the same launcher.
//
//  1. The host sends Freeze to both. Each supervisor asks for a new spare, which first
//     notes what the kernel keeps of it beside its memory. Done has its id as the "code",
//     which is 0 if there are no variables, or else a "reason". The host finds it among
//     the children of the "pid" in Ready, which was sent before any code ran.
//  2. The host copies the files, and with package transplant one spare into the other.
//  3. It sends Thaw. The supervisor kills its worker and wakes the spare with SIGUSR2,
//     at which that restores what it had noted and goes on as in a roll-back.
//
// # Trust
//
// The code shares the worker's process and pipes, so it can forge all that the
// worker sends. The supervisor takes a frame only for the running step, and Calls only
// within their bounds. It takes a process id only if that is a child of its own with no
// other role, and the watchdog limits a spare too. A frame that is too long or out
// of place kills the worker, with the reason "protocol". The host checks each Call
// against the step's functions, and bounds every text of a Report. So the code can
// lie about its own result, and no more.
//
// The supervisor is trusted to hold the limits, and is kept out of the code's reach
// for that. The host does not rely on it for its own safety. It bounds what it
// reads, never waits to send, and ends the session at a malformed frame, when a
// job has too many waiting, or when a step's Calls pass their bounds.
package session
