package pyfunc

import (
	"slices"
	"sync"
	"time"

	"github.com/agentsmith/agentsmith/sandbox"
)

// idleTime is how long a judge waits for another job. It is short, since a suite need
// not be closed, and jobs that come more slowly gain little by a kept judge.
const idleTime = time.Second

// A judge is the sandbox in which tests run. To open one costs several times what
// it does for a job, so it is kept for the next if the last can have left no trace:
// harness/plain.py says which code and values cannot. Between jobs its one step is
// suspended, which needs no goroutine and no spare.
//
// The zero judge has not been opened yet.
type judge struct {
	box    sandbox.Sandbox
	ticket string      // resumes its step
	timer  *time.Timer // ends it while it is idle
}

// idleJudges holds the judges that wait for a job.
type idleJudges struct {
	mu     sync.Mutex
	judges []*judge
}

// take returns the judge that was used last, so that those in excess end, or nil.
func (p *idleJudges) take() *judge {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.judges) == 0 {
		return nil
	}
	j := p.judges[len(p.judges)-1]
	p.remove(j)
	return j
}

func (p *idleJudges) put(box sandbox.Sandbox, ticket string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	j := &judge{box: box, ticket: ticket}
	j.timer = time.AfterFunc(idleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock() // only once it has ended, for which close waits
		if p.remove(j) {
			j.box.Close()
		}
	})
	p.judges = append(p.judges, j)
}

// remove reports whether j was idle. The caller holds the lock.
func (p *idleJudges) remove(j *judge) bool {
	j.timer.Stop()
	i := slices.Index(p.judges, j)
	if i >= 0 {
		p.judges = slices.Delete(p.judges, i, i+1)
	}
	return i >= 0
}

func (p *idleJudges) close() {
	for j := p.take(); j != nil; j = p.take() {
		j.box.Close()
	}
}
