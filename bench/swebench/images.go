package swebench

import (
	"context"
	"fmt"
	"sync"
)

// An imageStore is a containerd or Docker client.
type imageStore interface {
	Has(ctx context.Context, image string) (bool, error)
	Remove(ctx context.Context, image string) error
}

// An imageLedger knows which images came for the suite's tasks, and which of
// those tasks are not released yet.
type imageLedger struct {
	store imageStore // nil if images are kept

	mu    sync.Mutex
	users map[string]map[string]bool // by image; nil for one that was there before
}

// claim is called before a task's image is opened, which may pull it.
func (l *imageLedger) claim(ctx context.Context, t *instance) error {
	if l.store == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	users, known := l.users[t.Image]
	if !known {
		present, err := l.store.Has(ctx, t.Image)
		if err != nil {
			return fmt.Errorf("looking for the image %s: %w", t.Image, err)
		}
		if !present {
			users = map[string]bool{}
		}
		if l.users == nil {
			l.users = map[string]map[string]bool{}
		}
		l.users[t.Image] = users
	}
	if users != nil {
		users[t.ID] = true
	}
	return nil
}

func (l *imageLedger) releaser(t *instance) func(context.Context) error {
	if l.store == nil {
		return nil
	}
	return func(ctx context.Context) error {
		l.mu.Lock()
		defer l.mu.Unlock()
		users := l.users[t.Image]
		if delete(users, t.ID); users == nil || len(users) > 0 {
			return nil
		}
		present, err := l.store.Has(ctx, t.Image) // the pull may have failed
		if present {
			err = l.store.Remove(ctx, t.Image)
		}
		if err != nil {
			return fmt.Errorf("removing the image %s: %w", t.Image, err)
		}
		delete(l.users, t.Image)
		return nil
	}
}
