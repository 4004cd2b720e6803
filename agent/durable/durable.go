// Package durable keeps a conversation in a folder, so that it outlasts the process:
// its steps, the files of its workspace, and a run that waits for a decision.
//
// The folder is written when a step ends, when a decision is made and when a run stops.
// So a process that is killed loses at most the step that it was in, and the changes to
// files since a run last stopped. If that step had been resumed after a suspension, it
// can be resumed again, and its calls keep their IDs.
package durable

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/internal/steplog"
	"github.com/agentsmith/agentsmith/internal/textfile"
	"github.com/agentsmith/agentsmith/sandbox"
)

const (
	version   = 2 // version 1 has the steps in stateFile
	stateFile = "conversation.json"
	stepsFile = "steps.jsonl"
)

var (
	// ErrInUse reports a conversation that is open elsewhere, or already has a run.
	ErrInUse = errors.New("the conversation is in use")
	// ErrNotPending reports a decision on a call that does not wait for one.
	ErrNotPending = errors.New("no such call is waiting for a decision")
)

// A Conversation is the open folder of one conversation. It is safe for concurrent use.
type Conversation struct {
	dir     string
	box     sandbox.Sandbox
	lock    *flock.Flock
	running sync.Mutex

	mu    sync.Mutex // guards the folder and state
	state state
}

// state is what stateFile holds, but for the steps of Result. To replace that file is the only way
// in which the conversation changes, so a crash leaves it as it was or as it should be.
type state struct {
	Version   int              `json:"version"`
	Result    agent.Result     `json:"result"`
	Log       steplog.Log      `json:"log,omitzero"`
	Decisions []agent.Decision `json:"decisions,omitempty"`
	// Files names the folder with the copy of the workspace. While a run can be resumed,
	// Before names the copy from before that run, unless it is the same.
	Files  string `json:"files"`
	Before string `json:"before,omitempty"`
}

// decision returns the decision on the call with that id, or nil.
func (s state) decision(id string) *agent.Decision {
	if i := slices.IndexFunc(s.Decisions, func(d agent.Decision) bool { return d.ID == id }); i >= 0 {
		return &s.Decisions[i]
	}
	return nil
}

// before names the copy that the run's code finds if it runs again.
func (s state) before() string { return cmp.Or(s.Before, s.Files) }

// Open opens the conversation in dir, or starts one there, and copies its files into box.
// That should be a new sandbox with a private workspace, or nil for an agent without one.
// The caller closes it, after the conversation.
func Open(ctx context.Context, dir string, box sandbox.Sandbox) (*Conversation, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("durable: %w", err)
	}
	c := &Conversation{dir: dir, box: box, lock: flock.New(filepath.Join(dir, "lock"))}
	locked, err := c.lock.TryLock()
	if err == nil && !locked {
		err = ErrInUse
	}
	if err == nil {
		err = c.load()
	}
	if err == nil && box != nil {
		err = c.copyIn(ctx, c.state.Files)
	}
	if err != nil {
		c.lock.Close()
		return nil, fmt.Errorf("durable: %s: %w", dir, err)
	}
	return c, nil
}

func (c *Conversation) load() error {
	data, err := os.ReadFile(filepath.Join(c.dir, stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		first := state{Files: newFolder()}
		if err := os.Mkdir(filepath.Join(c.dir, first.Files), 0o700); err != nil {
			return err
		}
		return c.save(first)
	}
	var head struct{ Version int }
	if err == nil {
		err = json.Unmarshal(data, &head)
	}
	switch {
	case err != nil:
		return err
	case head.Version > version:
		return fmt.Errorf("it has version %d and this release reads up to %d: upgrade", head.Version, version)
	}
	if err := json.Unmarshal(data, &c.state); err != nil {
		return err
	}
	if head.Version < 1 || !isFolder(c.state.Files) || !isFolder(c.state.before()) {
		return fmt.Errorf("%s is not a conversation's", stateFile)
	}
	return c.state.Log.Read(filepath.Join(c.dir, stepsFile), &c.state.Result)
}

// save makes next the state, if it can be written.
func (c *Conversation) save(next state) error {
	if !c.lock.Locked() {
		return fs.ErrClosed
	}
	stored := next
	log, err := c.state.Log.Append(filepath.Join(c.dir, stepsFile), &stored.Result)
	if err != nil {
		return err
	}
	stored.Version, stored.Log, next.Log = version, log, log
	data, err := json.Marshal(stored)
	if err == nil {
		err = textfile.Write(filepath.Join(c.dir, stateFile), data)
	}
	if err == nil {
		c.state = next
	}
	return err
}

// Result returns the latest run, with all earlier steps. While one is under way, or if
// its process was killed, it has the steps so far and the stop [agent.StopCanceled], unless
// it can still be resumed. Pending leaves out the calls that have their decisions.
func (c *Conversation) Result() agent.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	result := c.state.Result
	result.Steps = slices.Clip(result.Steps) // a run appends to them
	result.Pending = slices.DeleteFunc(slices.Clone(result.Pending), func(p agent.Pending) bool { return c.state.decision(p.ID) != nil })
	return result
}

// Close waits for a run that is under way, and lets go of the folder. To delete a
// conversation, close it and remove its folder.
func (c *Conversation) Close() error {
	c.running.Lock()
	defer c.running.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lock.Close()
}
