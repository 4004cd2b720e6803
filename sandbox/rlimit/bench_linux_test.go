package rlimit

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/agentsmith/agentsmith/sandbox"
)

// BenchmarkCall measures one call of a host function after another.
func BenchmarkCall(b *testing.B) {
	box, err := options(Auto).Open(b.Context(), sandbox.Config{})
	if err != nil {
		b.Fatal(err)
	}
	defer box.Close()
	echo := sandbox.Func{Name: "echo", Params: []string{"a"}, Call: func(_ context.Context, args json.RawMessage) (json.RawMessage, error) {
		return args, nil
	}}
	b.ResetTimer()
	r, err := box.Exec(b.Context(), sandbox.Code{Source: fmt.Sprintf("for i in range(%d): echo(i)", b.N), Funcs: []sandbox.Func{echo}})
	if err != nil || r.Status != sandbox.OK {
		b.Fatal(r, err)
	}
}
