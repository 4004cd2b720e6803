package repo

// This file gives the tools for definitions and references the index of package locate.

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
	"github.com/agentsmith/agentsmith/sandbox"
)

// Survey is [locate.Survey] on the repository. The tools for definitions and
// references then use its index, where they would otherwise build their own.
func (r *Repo) Survey(ctx context.Context, issue string, o locate.Options) (*locate.Index, locate.Result, error) {
	index, found, err := locate.Survey(ctx, r.box, issue, o)
	if index != nil {
		r.index.built.Store(index)
		r.index.failed.Store(false)
	}
	return index, found, err
}

type definitionArgs struct {
	Name string `json:"name"`
}

type referenceArgs struct {
	Name string `json:"name"`
	Path string `json:"filepath,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (r *Repo) findDefinition(ctx context.Context, in definitionArgs) (agent.Report, error) {
	return r.callIndexed(ctx, "definitions.find", in.Name, params{"name": in.Name})
}

func (r *Repo) findReferences(ctx context.Context, in referenceArgs) (agent.Report, error) {
	return r.callIndexed(ctx, "symbols.references", in.Name, params{"name": in.Name, "filepath": in.Path, "line": in.Line})
}

// plainName matches a name in which the helper has nothing to split or to forgive.
var plainName = regexp.MustCompile(`^\w{1,500}$`)

// callIndexed runs a function of the helper that looks for a name. If the name occurs outside
// Python, the helper asks for what the index has on it, and is run again with that. Where the
// question can be foreseen, the answer goes with the first call.
func (r *Repo) callIndexed(ctx context.Context, function, name string, args params) (agent.Report, error) {
	switch {
	case r.index.failed.Load():
		args["indexed"] = params{}
	case r.index.useful.Load() && plainName.MatchString(name):
		args["indexed"] = r.lookUp(ctx, name)
	}
	reply, err := call[toolReply](ctx, r, function, args)
	if err != nil || len(reply.Wants) == 0 {
		return reply.report(), err
	}
	args["indexed"] = r.lookUp(ctx, strings.TrimSuffix(strings.Join(reply.Wants, "."), "!")) // which calls a macro of Rust
	reply, err = call[toolReply](ctx, r, function, args)
	return reply.report(), err
}

// lookUp returns what the index has on a name. That is nothing in a repository that cannot
// be indexed, as for its size, and the helper then searches by patterns.
func (r *Repo) lookUp(ctx context.Context, name string) params {
	index := r.index.current(ctx, r.box)
	if index == nil {
		return params{}
	}
	uses := index.Uses(name[strings.LastIndexByte(name, '.')+1:])
	definitions := slices.DeleteFunc(index.Definitions(name), func(s locate.Symbol) bool { return uses[s.Path] == nil })
	r.index.useful.Store(len(definitions) > 0)
	return params{"uses": uses, "definitions": definitions}
}

// A lazyIndex is that of a workspace, built once something needs it.
type lazyIndex struct {
	built  atomic.Pointer[locate.Index]
	failed atomic.Bool // building it has failed, and is too slow to try again
	useful atomic.Bool // it defined the last name that was looked up, so the next is likely to need it too
}

// current returns the index of the workspace as it is now, or nil if there can be none.
func (l *lazyIndex) current(ctx context.Context, workspace sandbox.Commander) *locate.Index {
	if index := l.built.Load(); index != nil {
		index, _ = index.Current(ctx) // nil on an error, which the next edit may mend
		return index
	}
	index, err := locate.BuildWorkspace(ctx, workspace, locate.Options{NoHistory: true})
	l.built.CompareAndSwap(nil, index)
	l.failed.Store(err != nil && ctx.Err() == nil)
	return index
}
