// Package sandbox defines where a model's code and commands run.
//
// A [Sandbox] is a workspace with a Python session. [Executor.Exec] runs a step,
// whose variables stay for the next, and [Commander.Run] runs a program. An
// [Opener] makes one from a [Config]:
//
//   - rlimit confines a process with the Linux kernel alone;
//   - containerd and docker give each sandbox a container.
//
// All three pass the suite in sandboxtest. Whatever comes back from a sandbox is
// untrusted and bounded in size. Use [ReadFile], [WriteFile], [CopyIn] and
// [CopyOut] for its files, since a workspace can hold links to the host's.
//
// # Steps that do not end well
//
// Code that raises, runs too long or passes a limit gives a [Result], with an
// explanation for the model. A step is first interrupted, which keeps its
// variables. If it has to be killed, or dies, they return to what they were
// before it, and [Result.Variables] says so. Files are not rolled back.
//
// # Forks
//
// [Fork] copies a sandbox of the rlimit executor, with its variables and files, into
// an independent one.
//
// # Host functions
//
// A [Func] is a Go function that the code calls by position or keyword. Its
// result arrives as plain JSON values. Its arguments leave as JSON too:
//
//	tuple, set, other iterables   array; a set is sorted
//	dict, pandas.Series           object; a key that is no string becomes its JSON text
//	dataclass, pydantic model     object
//	pandas.DataFrame              array of rows
//	numpy values and arrays       numbers and arrays
//	NaN, NaT, NA                  null
//	infinities                    "Infinity" and "-Infinity"
//	Decimal                       number, with all its digits
//	bytes                         base64, as for a Go []byte
//	date, time, datetime          ISO 8601 text
//	timedelta                     seconds
//	Enum                          its value
//	Path, UUID, Fraction, complex text
//
// Any other value raises a TypeError. Arguments and results are limited to 32 MiB.
//
// The code may also await a Func, or hand its calls to asyncio.gather and the like.
// Calls from threads and tasks overlap if [Func.Parallel] allows it. A Func that
// cannot answer yet returns [ErrSuspend], and [Code.Resume] continues its step later.
package sandbox
