package session

import (
	"context"
	"errors"
	"time"
)

// A clock times one job, and interrupts it when its time or its context ends.
type clock struct {
	session *Session
	job     *job
	ctx     context.Context
	timer   *time.Timer
	due     time.Time

	interrupted bool
	timedOut    bool
	err         error // why the job was cut short, other than its time
}

func (s *Session) newClock(ctx context.Context, j *job, limit time.Duration) *clock {
	return &clock{session: s, job: j, ctx: ctx, timer: time.NewTimer(limit), due: time.Now().Add(limit)}
}

// next returns the job's next frame.
func (c *clock) next() (frame, error) {
	for {
		var cancelled <-chan struct{}
		if !c.interrupted {
			cancelled = c.ctx.Done()
		}
		select {
		case f := <-c.job.frames:
			return f, nil
		case <-c.session.life.Done():
			return frame{}, errors.Join(c.err, c.session.broken())
		case <-cancelled:
			c.interrupt(c.ctx.Err())
		case <-c.timer.C:
			if c.interrupted {
				c.session.end(errors.New("the supervisor does not answer"))
			}
			c.interrupt(nil)
		}
	}
}

// interrupt asks the supervisor to end the job, because of err or else of time.
func (c *clock) interrupt(err error) {
	if c.interrupted {
		return
	}
	c.interrupted, c.timedOut, c.err = true, err == nil, err
	c.session.out.send(kindInterrupt, c.job.id, nil)
	c.set(patience)
}

func (c *clock) set(left time.Duration) {
	c.due = time.Now().Add(left)
	c.timer.Reset(left)
}

// pause stops the clock until resume is called.
func (c *clock) pause() (resume func()) {
	c.timer.Stop()
	left := time.Until(c.due)
	return func() { c.set(left) }
}
