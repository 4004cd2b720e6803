package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// A report is mostly selections, groups and sums of attempts. These are the
// operations that package lo lacks, or has only for callbacks that also take an index
// and so cannot be methods.

func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// count returns 1 for true and 0 for false.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// countNames counts items by name, and leaves out those whose name is empty.
func countNames[T any](items []T, name func(T) string) map[string]int {
	return lo.OmitByKeys(lo.CountValuesBy(items, name), []string{""})
}

// sortedKeys returns the keys that any of the maps has, in their natural order.
func sortedKeys[V any](all ...map[string]V) []string {
	return slices.SortedFunc(slices.Values(lo.UniqKeys(all...)), natural)
}

// sortedValues returns the values of m in the natural order of their keys.
func sortedValues[V any](m map[string]V) []V {
	return mapped(sortedKeys(m), func(key string) V { return m[key] })
}

// commonest returns the keys of counts, the most frequent first.
func commonest(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// natural orders text with its numbers by value: "t/9" before "t/10".
func natural(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		i, j := digits(x), digits(y)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if c := cmp.Or(i-j, cmp.Compare(x[:i], y[:j])); c != 0 {
			return c
		}
		x, y = x[i:], y[j:]
	}
	return len(a) - len(b)
}

// digits counts those at the start of s.
func digits(s string) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(c rune) bool { return '0' <= c && c <= '9' }))
}
