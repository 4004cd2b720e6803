package repo

// This file gives the tools for definitions and references the index of package locate.

import (
	"context"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/agent/locate"
)

// Survey is [locate.Survey] on the repository. The tools for definitions and
// references then use its index, where they would otherwise build their own.
func (r *Repo) Survey(ctx context.Context, issue string, o locate.Options) (*locate.Index, locate.Result, error) {
	index, found, err := locate.Survey(ctx, r.box, issue, o)
	if index != nil {
		r.index.Store(index)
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
	return r.callIndexed(ctx, "definitions.find", params{"name": in.Name})
}

func (r *Repo) findReferences(ctx context.Context, in referenceArgs) (agent.Report, error) {
	return r.callIndexed(ctx, "symbols.references", params{"name": in.Name, "filepath": in.Path, "line": in.Line})
}

// callIndexed runs a function of the helper, and again with what the index has on a name if it
// wants that. It gives the name in parts.
func (r *Repo) callIndexed(ctx context.Context, function string, args params) (agent.Report, error) {
	reply, err := call[toolReply](ctx, r, function, args)
	if err != nil || len(reply.Wants) == 0 {
		return reply.report(), err
	}
	// A repository that cannot be indexed, as for its size, is searched by patterns.
	args["indexed"] = params{}
	if index, err := r.currentIndex(ctx); err == nil {
		name := strings.TrimSuffix(strings.Join(reply.Wants, "."), "!") // which calls a macro of Rust
		uses := index.Uses(name[strings.LastIndexByte(name, '.')+1:])
		definitions := slices.DeleteFunc(index.Definitions(name), func(s locate.Symbol) bool { return uses[s.Path] == nil })
		args["indexed"] = params{"uses": uses, "definitions": definitions}
	}
	reply, err = call[toolReply](ctx, r, function, args)
	return reply.report(), err
}

func (r *Repo) currentIndex(ctx context.Context) (*locate.Index, error) {
	if index := r.index.Load(); index != nil {
		return index.Current(ctx)
	}
	index, err := locate.BuildWorkspace(ctx, r.box, locate.Options{NoHistory: true})
	r.index.CompareAndSwap(nil, index)
	return index, err
}
