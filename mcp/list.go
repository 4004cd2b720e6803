package mcp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// Limits on a list, which a server could make endless. The SDK's iterators have none.
const (
	maxPages = 1000
	maxItems = 100_000
)

// pages collects a list. It stops at a cursor that it has seen before, and keeps
// the first of the items that share a key.
func pages[T any](page func(cursor string) ([]*T, string, error), key func(*T) string) (all []*T, err error) {
	cursor, cursors, keys := "", map[string]bool{}, map[string]bool{}
	for !cursors[cursor] {
		if len(cursors) == maxPages || len(all) > maxItems {
			return nil, fmt.Errorf("the list does not end within %d pages and %d items", maxPages, maxItems)
		}
		cursors[cursor] = true
		items, next, err := page(cursor)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			return all, nil // the server has no such list
		}
		if err != nil {
			return nil, err
		}
		for _, item := range present(items) {
			if k := key(item); k != "" && !keys[k] {
				all, keys[k] = append(all, item), true
			}
		}
		cursor = next
	}
	return all, nil
}

// present leaves out the nulls that a server may have put in a list. It works on
// a copy, since the SDK may cache the list.
func present[T any](list []*T) []*T {
	return slices.DeleteFunc(slices.Clone(list), func(item *T) bool { return item == nil })
}
