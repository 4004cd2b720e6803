// Package set makes sets that are read by indexing.
package set

// Of returns a map that is true for each of items.
func Of[T comparable](items []T) map[T]bool {
	has := make(map[T]bool, len(items))
	for _, item := range items {
		has[item] = true
	}
	return has
}
