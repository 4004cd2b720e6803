package repo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/repo/internal/mirror"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/hostgit"
	"github.com/agentsmith/agentsmith/sandbox"
)

// An InPlace offers the repository tools on a user's own directory. They work on a copy
// like that of [OpenCopy], which is synchronized with the directory before and after
// each call. So code never reaches a secret, an ignored file or .git, under any
// executor.
//
// Some changes are not written back: those to a file that git ignores or runs as a
// hook, and those to a .gitignore that could uncover a file. Dependency and build
// folders are copied once, at the start. An InPlace is safe for concurrent use.
type InPlace struct {
	// Dir is the copy's host path, the workspace for further sandboxes.
	Dir string
	// Notes tell the user what was left out and which toolchain is used.
	Notes []string

	copy *Copy

	mu      sync.Mutex
	sync    *mirror.Sync
	running int      // calls under way that may change files
	notes   []string // for the model, that no call has returned yet
}

// OpenInPlace opens the tools on dir, which need not be a git repository.
func OpenInPlace(ctx context.Context, opener sandbox.Opener, dir string, options CopyOptions) (*InPlace, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("repo: %w", err)
	}
	c, err := openCopy(ctx, opener, origin{root: dir}, options, false)
	if err != nil {
		return nil, err
	}
	c.inPlace = true
	syncer, err := c.plan.Sync(ctx, c.Dir, c.info.Workspace)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("repo: %w", err), c.Close())
	}
	return &InPlace{Dir: c.Dir, Notes: c.Notes, copy: c, sync: syncer}, nil
}

// Close closes the sandbox and removes the copy.
func (p *InPlace) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return errors.Join(p.sync.Close(), p.copy.Close())
}

// Tools returns the tools of [Repo.Tools], made to work in place.
func (p *InPlace) Tools() []agent.Tool {
	tools := p.copy.Tools()
	for i, tool := range tools {
		tools[i] = p.Wrap(tool)
	}
	return tools
}

// Patch returns the changes since [OpenInPlace], as [Repo.Patch] does.
func (p *InPlace) Patch(ctx context.Context) (string, error) {
	if err := p.enter(ctx, true); err != nil {
		return "", err
	}
	return p.copy.Patch(ctx)
}

// Wrap makes a tool of your own work in place: Dir and the user's directory are
// synchronized around each of its calls. The tool must work in Dir and return text.
func (p *InPlace) Wrap(tool agent.Tool) agent.Tool { return synced{tool, p, tool.Spec().ReadOnly} }

// A synced is a tool with the copy and the directory made alike around each call.
type synced struct {
	agent.Tool
	place *InPlace
	reads bool // and changes nothing
}

func (t synced) Call(ctx context.Context, call agent.ToolCall) (agent.ToolResult, error) {
	if err := t.place.enter(ctx, t.reads); err != nil {
		return agent.ToolResult{}, err
	}
	result, err := t.Tool.Call(ctx, call)
	if t.reads {
		return result, err
	}
	notes, syncErr := t.place.leave(ctx)
	err = errors.Join(err, syncErr)
	switch {
	case notes == "":
		return result, err
	case err != nil:
		return result, fmt.Errorf("%w\n%s", err, notes)
	}
	result.Value = agent.Text(joinLines(result.Value.String(), notes))
	if result.Whole != "" {
		result.Whole = joinLines(result.Whole, notes)
	}
	return result, nil
}

// enter brings the copy up to date. A call that does more than read must leave too.
func (p *InPlace) enter(ctx context.Context, reads bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.update(ctx)
	if err == nil && !reads {
		p.running++
	}
	return err
}

// leave writes back the work even of a call that was cancelled.
func (p *InPlace) leave(ctx context.Context) (notes string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err = p.update(context.WithoutCancel(ctx))
	p.running--
	notes, p.notes = joinLines(p.notes...), nil
	return notes, err
}

// update runs the sync, and notes what the model should know of it. The caller holds mu.
func (p *InPlace) update(ctx context.Context) error {
	report, err := p.sync.Run(ctx, p.running > 0)
	if err != nil {
		return fmt.Errorf("repo: comparing the copy with the user's directory: %w", err)
	}
	if len(report.Refused) > 0 {
		p.note("[Not written to the user's directory: " + clip.Line(some(report.Refused), 1000) + "]")
	}
	if report.BackupDir != "" {
		p.note("[The deleted files that git does not have are kept for the user in " + report.BackupDir + "]")
	}
	if len(report.Arrived) == 0 {
		return nil
	}
	// Were the user's changes not committed in the copy, git stash or git restore
	// there would take them out of the user's files. Code may have broken that
	// repository, which then does neither.
	const commit = `git update-index --add --remove --replace -z --stdin &&
		git -c user.name=User -c user.email=user@localhost -c gc.auto=0 commit --quiet --no-verify --message "The user's changes"`
	_, err = p.copy.run(ctx, sandbox.Command{Args: []string{"sh", "-c", commit}, Stdin: strings.NewReader(hostgit.NulEnded(report.Arrived))})
	return err
}

// note keeps the latest few, since a change that fails is tried at every call.
func (p *InPlace) note(text string) {
	if !slices.Contains(p.notes, text) {
		p.notes = append(p.notes[max(len(p.notes)-7, 0):], text)
	}
}
