// Package release has only tests. They keep what a release promises: the import
// rules, the exported API, the flags and the stored formats.
package release
