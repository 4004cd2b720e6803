// Package temporal spreads an experiment over many machines.
//
// [Cluster.Run] stores the experiment's jobs and starts a Temporal workflow.
// [Cluster.Work], on any machine that reaches the Temporal server and the
// database, takes one task at a time as an activity, and gives its jobs to the
// scheduler that a local run uses, through [bench.Experiment.RunJobs]. A task
// whose worker dies goes to another, which does only what the database lacks.
//
// Jobs, prompts, trajectories and costs are in the database. The workflow's
// history holds task numbers and the names of paused models, and starts afresh
// every thousand tasks. Keys stay on the workers.
package temporal
