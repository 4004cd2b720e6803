// Package programs holds what the user docs of the last release, commit 7fd1352,
// show: its Example functions, the snippets of its README and docs, and the names
// in their prose. They compile and run against today's code.
//
// Change a file here only for a break that the changelog gives an upgrade step for.
package programs
