package bench

import (
	"context"
	"errors"
	"time"

	"github.com/agentsmith/agentsmith/provider"
)

// A Store keeps an experiment's results and its bill, so that the experiment
// can be resumed. Package bench/store has one for SQLite and PostgreSQL.
// Implementations are safe for concurrent use, and every method can be repeated
// without harm.
type Store interface {
	// Begin records the jobs of a plan and tells how far each has come. The
	// plan's bill starts at what its jobs have cost so far.
	Begin(context.Context, Plan) (Progress, error)
	// Load returns a job's result, with the calls of all its attempts. The
	// status is empty if there is none yet.
	Load(context.Context, Job) (Result, error)
	// Charge records a model call as it ends, so that no crash hides its cost.
	Charge(context.Context, Charge) (Receipt, error)
	// Bill returns what a plan has cost. It needs only the plan's ID.
	Bill(context.Context, Plan) (Bill, error)
	// Save records a result, unless the job has a finished one already.
	Save(context.Context, Result) (Receipt, error)
}

// ErrStore matches the error of a job or an experiment whose [Store] failed.
var ErrStore = errors.New("the store failed")

// A Plan is the jobs of one experiment, task by task.
type Plan struct {
	// ID is the same for plans with the same jobs.
	ID   string
	Jobs []Job
}

// Progress tells how far a plan has come.
type Progress struct {
	// Jobs has an entry for each job of the plan, in order.
	Jobs []Standing
}

// A Standing is the outline of a job's [Result].
type Standing struct {
	Status  Status // empty if there is no result
	Claimed bool
	Origin  provider.Origin
	// Doubted reports that the verdict has flags.
	Doubted bool
	// Calls counts the model calls of all attempts, and Usage and Requests sum
	// them.
	Calls    int
	Usage    provider.Usage
	Requests int
}

// A Charge is a model call to be recorded.
type Charge struct {
	// Plan is the ID of the plan that pays.
	Plan string
	Job  Job
	// Attempt is the [Result.Started] of the attempt that made the call, and
	// Number counts its calls from 0.
	Attempt time.Time
	Number  int
	Call    Call
}

// A Receipt says what became of something that was to be recorded.
type Receipt struct {
	// Duplicate reports that the store kept what it had.
	Duplicate bool
}
