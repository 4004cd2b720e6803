package temporal

import (
	"context"
	"time"

	"github.com/agentsmith/agentsmith/bench"
	"github.com/agentsmith/agentsmith/bench/store"
	"github.com/agentsmith/agentsmith/internal/wait"
)

// A watcher follows a plan's progress in the database.
type watcher struct {
	store   *store.DB
	plan    string
	notify  func(bench.Summary)
	reused  int
	summary bench.Summary
}

// start watches until stop, which takes a last look.
func (w *watcher) start(ctx context.Context) (stop func() error) {
	watching, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for pause := time.Second; w.notify != nil && wait.For(watching, pause); {
			start := time.Now()
			_ = w.look(watching)                           // the last look reports a failure
			pause = max(time.Second, 10*time.Since(start)) // a large plan must not keep the database busy
		}
	}()
	return func() error {
		cancel()
		<-done
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		return w.look(ctx)
	}
}

func (w *watcher) look(ctx context.Context) error {
	progress, err := w.store.Progress(ctx, w.plan)
	if err == nil {
		w.show(progress)
	}
	return err
}

func (w *watcher) show(progress bench.Progress) {
	old, s := w.summary, progress.Summary()
	s.Reused = w.reused
	if w.summary = s; w.notify != nil && (old.Jobs == 0 || s.Done != old.Done || s.Errors != old.Errors) {
		w.notify(s)
	}
}
