package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/agentsmith/agentsmith/mcp/internal/wire"
)

// Limits on a list, which a server could make endless. The SDK's iterators have none.
const (
	maxPages = 1000
	maxItems = 100_000
)

// pages collects the items that are under field in each result of list. It stops at
// a cursor that it has seen before, and keeps the first of the items that share a key.
//
// The SDK has types of its own for each list, with no exported way to their cursors.
// As JSON they are all alike.
func pages[T, P, R any](ctx context.Context, list func(context.Context, *P) (R, error), field string, key func(T) string) (all []T, err error) {
	cursors, keys := map[string]bool{}, map[string]bool{}
	for cursor := ""; !cursors[cursor]; { // the last page names none, which is the first's
		if len(cursors) == maxPages || len(all) > maxItems {
			return nil, fmt.Errorf("the list does not end within %d pages and %d items", maxPages, maxItems)
		}
		cursors[cursor] = true
		params := new(P)
		request, _ := json.Marshal(map[string]string{"cursor": cursor}) // strings always encode
		_ = json.Unmarshal(request, params)
		var page map[string]json.RawMessage
		err := wire.Result(ctx, list, params, &page)
		if refused(err, jsonrpc.CodeMethodNotFound) {
			break // the server has no such list
		}
		if err != nil {
			return nil, err
		}
		// The SDK has checked the types, so these fail only for a field that is left
		// out. The cursor then stays one that has been seen.
		var items []T
		_ = json.Unmarshal(page[field], &items)
		_ = json.Unmarshal(page["nextCursor"], &cursor)
		for _, item := range items {
			if k := key(item); k != "" && !keys[k] { // a null has no key
				all, keys[k] = append(all, item), true
			}
		}
	}
	return all, nil
}

// present leaves out the nulls that a server may have put in a list. It works on
// a copy, since the SDK may cache the list.
func present[T any](list []*T) []*T {
	return slices.DeleteFunc(slices.Clone(list), func(item *T) bool { return item == nil })
}
