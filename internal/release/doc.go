// Package release has only tests. They keep what a release promises: the import
// rules, the flags, the stored formats and, in the folder programs, the programs
// that its docs show. Exported names that the docs do not show may change.
package release
