// Package bench measures models and scaffolds on suites of tasks.
//
// A [Suite] lists tasks, prepares one as a [Problem] and grades a solution. A
// [Scaffold] turns a problem and a model into a solution. An [Experiment] runs
// every scaffold with every model, one [Job] at a time, and gives a [Result]
// for each.
//
// The agent's claim is never the score: the suite grades each solution afresh.
// A failure of the provider or the sandbox is an [Error], not a [Failed] task.
//
// One scheduler serves a local run and each worker of package bench/temporal. It
// goes task by task, pauses a model whose quota is spent, holds the cap on cost,
// and releases a task after its last job.
//
// With a [Store], such as that of package bench/store, an experiment does only
// the jobs that are missing or ended in an error. [Job.Key] says which jobs are
// the same.
//
// [Grading] scores solutions that were made elsewhere, [Replay] runs a stored
// result's replies again, and [Export] writes results for other programs.
package bench
