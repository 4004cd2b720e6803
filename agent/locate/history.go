package locate

import (
	"context"
	"fmt"

	"github.com/agentsmith/agentsmith/agent/locate/internal/history"
	"github.com/agentsmith/agentsmith/internal/clip"
	"github.com/agentsmith/agentsmith/internal/shell"
	"github.com/agentsmith/agentsmith/sandbox"
)

// A History says which words have gone with which files in a repository's commits.
// It holds none of their text.
type History struct{ log history.Log }

// ReadHistory reads the 5,000 commits that lead up to one, such as "HEAD". Dir is a bare
// clone or a directory of a work tree, and the paths are from there.
func ReadHistory(ctx context.Context, dir, commit string) (*History, error) {
	log, err := history.Read(ctx, dir, commit)
	if err != nil {
		return nil, fmt.Errorf("locate: reading the history of %s: %w", dir, err)
	}
	return &History{*log}, nil
}

// historyIn reads that of a workspace, which is empty if it has none.
func historyIn(ctx context.Context, workspace sandbox.Commander) (*History, error) {
	out := &clip.Buffer{Head: history.MaxBytes}
	_, err := workspace.Run(ctx, sandbox.Command{Args: shell.Args(history.Script), Stdout: out, Timeout: history.MaxTime})
	return &History{*history.Parse(string(out.Bytes()))}, err
}

// readHistory returns a function that gives the history which o asks for. It starts
// read, if that is needed, so that git works while the files are parsed. A tree that
// has no history to read is ranked without one.
func (o Options) readHistory(read func() (*History, error)) func() *History {
	done := make(chan *History, 1)
	if o.History != nil || o.NoHistory {
		done <- o.History
	} else {
		go func() {
			h, _ := read()
			done <- h
		}()
	}
	return func() *History { return <-done }
}
