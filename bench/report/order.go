package report

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

func groupBy[T any](items []T, key func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}

// sorted yields the entries of m in the natural order of their keys.
func sorted[V any](m map[string]V) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for _, key := range slices.SortedFunc(maps.Keys(m), natural) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

// keys returns the keys of the maps that of gives for the runs, in order.
func keys[V any](runs []*run, of func(*run) map[string]V) []string {
	all := map[string]V{}
	for _, r := range runs {
		maps.Copy(all, of(r))
	}
	return slices.SortedFunc(maps.Keys(all), natural)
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

func digits(s string) int {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}
