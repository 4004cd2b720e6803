package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/agentsmith/agentsmith/internal/wait"
)

// A Leaser is a [Store] that lets one attempt at a time work on a job, so that
// processes which share it do not pay for a job twice.
type Leaser interface {
	// Lease takes or renews a job's lease. The receipt is a duplicate if another
	// holder has one that has not ended.
	Lease(context.Context, Lease) (Receipt, error)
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

// try is [Trial.Run], but returns errLeased rather than wait.
func (t Trial) try(ctx context.Context, job Job) (Result, error) {
	leaser, ok := t.Store.(Leaser)
	if !ok {
		return t.run(ctx, job)
	}
	lease := Lease{Job: job, Holder: rand.Text(), For: leaseTime}
	if receipt, err := keep(ctx, leaser.Lease, lease); err != nil {
		return Result{Job: job}, err
	} else if receipt.Duplicate {
		return Result{Job: job}, errLeased
	}
	held, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	// The lease outlasts ctx, since an interrupted job has yet to store its work.
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for wait.For(renewing, renewalTime) {
			// An error is no loss: a store that is away gives no one else the job.
			if receipt, err := leaser.Lease(renewing, lease); err == nil && receipt.Duplicate {
				lose(errLeased) // this process was suspended, or cut off from the store
				return
			}
		}
	}()
	r, err := t.run(held, job)
	stop()
	<-stopped
	if err != nil && errors.Is(context.Cause(held), errLeased) {
		return Result{Job: job}, errLeased
	}
	if !errors.Is(err, ErrStore) {
		_, _ = keep(ctx, leaser.Lease, Lease{Job: job, Holder: lease.Holder}) // or it ends by itself
	}
	return r, err
}
