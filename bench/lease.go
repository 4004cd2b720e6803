package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/internal/wait"
)

// A Leaser is a [Store] that lets one attempt at a time work on a job, so that
// processes which share it do not pay for a job twice.
type Leaser interface {
	// Lease takes, renews or ends a job's lease. It is not granted while another
	// holder has one that has not ended.
	Lease(context.Context, Lease) (granted bool, err error)
}

// A Lease is one holder's claim on a job.
type Lease struct {
	Job    Job
	Holder string
	// For is how long the lease lasts from now, by the store's clock. Zero ends it.
	For time.Duration
}

const (
	// leaseTime is how long the jobs of a process that was killed stay taken.
	leaseTime    = 15 * time.Second
	renewalTime  = leaseTime / 5
	leasePolling = 250 * time.Millisecond
)

// errLeased reports a job that another attempt is working on.
var errLeased = errors.New("another process has taken the job")

// run is [trial.try], but if another attempt holds the job it waits for that
// one's result, or for its lease to end.
func (t trial) run(ctx context.Context, job Job) (Result, error) {
	for {
		r, err := t.try(ctx, job)
		if !errors.Is(err, errLeased) {
			return r, err
		}
		if !wait.For(ctx, leasePolling) {
			return r, context.Cause(ctx)
		}
	}
}

// try is [trial.finish] under the job's lease. It returns errLeased if it cannot
// have the lease, or loses it.
func (t trial) try(ctx context.Context, job Job) (Result, error) {
	leaser, shared := t.Store.(Leaser)
	if !shared {
		return t.finish(ctx, job)
	}
	lease := Lease{Job: job, Holder: rand.Text(), For: leaseTime}
	if granted, err := useStore(ctx, leaser.Lease, lease); err != nil || !granted {
		return Result{Job: job}, cmp.Or(err, errLeased)
	}
	held, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	// The lease outlasts ctx, since an interrupted job has yet to store its work.
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for wait.For(renewing, renewalTime) {
			// An error is no loss: a store that is away gives no one else the job.
			if granted, err := leaser.Lease(renewing, lease); err == nil && !granted {
				lose(errLeased) // this process was suspended, or cut off from the store
				return
			}
		}
	})
	r, err := t.finish(held, job)
	stop()
	renewer.Wait() // or a late renewal would bring back the lease that is ended below
	if err != nil && errors.Is(context.Cause(held), errLeased) {
		return Result{Job: job}, errLeased
	}
	if !errors.Is(err, ErrStore) {
		_, _ = useStore(ctx, leaser.Lease, Lease{Job: job, Holder: lease.Holder}) // or it ends by itself
	}
	return r, err
}
