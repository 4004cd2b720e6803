package main

import (
	"context"
	"encoding/json"

	"github.com/agentsmith/agentsmith/agent"
	"github.com/agentsmith/agentsmith/sandbox"
)

// asFuncs makes tools callable from Python.
func asFuncs(tools []agent.Tool) (funcs []sandbox.Func) {
	for _, tool := range tools {
		spec := tool.Spec()
		call := func(ctx context.Context, args json.RawMessage) (json.RawMessage, error) {
			result, err := tool.Call(ctx, agent.ToolCall{Name: spec.Name, Args: args})
			if err != nil {
				return nil, err
			}
			return result.Value.MarshalJSON()
		}
		funcs = append(funcs, sandbox.Func{Name: spec.Name, Doc: spec.Description, Params: spec.Params, Call: call})
	}
	return funcs
}
